#include "http/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/url_login.hpp"
#include "http/diagnosis.hpp"

namespace rowcall::http {

std::optional<Error> Transfer::refusal(const Request& request) {
  // Past 64 kB in HTTP/2, or 1 MB in HTTP/1.1, libcurl fails as it does in an outage. This leaves
  // room for the client's own headers.
  constexpr std::size_t largest_head = std::size_t{48} << 10U;
  std::size_t head = request.url.size();
  for (const Header& header : request.headers) head += header.name.size() + header.value.size();
  if (head > largest_head) {
    return Error(
        ErrorKind::bad_data,
        fmt::format("The request's URL and headers are longer than {}.", size_text(largest_head)));
  }
  if (!origin_of(request.url))
    return Error(ErrorKind::bad_data, "The URL is not a valid http or https URL.");
  for (const Header& header : request.headers) {
    const auto problem = header_problem(header);
    if (!problem) continue;
    // Only the value comes from a row.
    return Error(header_problem({header.name, ""}) ? ErrorKind::bad_setup : ErrorKind::bad_data,
                 *problem);
  }
  return std::nullopt;
}

Transfer::Transfer(CURLM* multi, const Options& options, const Secret& token,
                   const Request& request, Response& response)
    : multi_(multi),
      options_(options),
      token_(token),
      request_(request),
      response_(response),
      origin_(origin_of(request.url).value_or("")) {
  if (!easy_) throw std::bad_alloc();
  const auto set = [this](CURLoption option, auto value) {
    curl_easy_setopt(handle(), option, value);
  };
  set(CURLOPT_URL, with_encoded_login(request.url).c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_USERAGENT, "rowcall");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // Giving up does not wait for a name server.
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  const long timeout = options.timeout / std::chrono::milliseconds(1);
  set(CURLOPT_TIMEOUT_MS, std::min<long>(timeout, INT_MAX));
  set(CURLOPT_ERRORBUFFER, detail_.data());
  set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_PREREQFUNCTION, &Transfer::count_sending);
  set(CURLOPT_PREREQDATA, this);
  if (!options.tls.ca.empty()) {
    set(CURLOPT_CA_CACHE_TIMEOUT, 0L);  // Or a renewed file would be ignored for a day.
    set(CURLOPT_CAINFO, options.tls.ca.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (!options.tls.certificate.empty()) {
    set(CURLOPT_SSLCERT, options.tls.certificate.c_str());
    set(CURLOPT_SSLKEY, options.tls.key.c_str());
    // Even if it is empty, or OpenSSL would ask at the terminal.
    set(CURLOPT_KEYPASSWD, options.tls.key_password.reveal().c_str());
  }
  if (request.method != "GET") {
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.data());
  }
  if (request.only_connects) set(CURLOPT_CONNECT_ONLY, 1L);
  set_headers();
  if (curl_multi_add_handle(multi_, handle()) != CURLM_OK) throw std::bad_alloc();
}

Transfer::~Transfer() { curl_multi_remove_handle(multi_, handle()); }

void Transfer::set_headers() {
  std::vector<std::string> named;
  const auto add = [&](std::string_view name, const std::string& line) {
    if (std::ranges::count(named, lower_case(name)) > 0) return;
    named.push_back(lower_case(name));
    curl_slist* first = curl_slist_append(headers_.get(), line.c_str());
    if (first == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(first);
  };
  if (!token_.empty()) add("Authorization", "Authorization: Bearer " + token_.reveal());
  // To libcurl, "Name;" is a header with no value, and "Name:" leaves out one of its own.
  for (const auto* headers : {&options_.headers, &request_.headers}) {
    for (const auto& [name, value] : *headers)
      add(name, trim(value).empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  add("Expect", "Expect:");
  add("Content-Type", "Content-Type:");
  curl_easy_setopt(handle(), CURLOPT_HTTPHEADER, headers_.get());
}

std::size_t Transfer::receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  std::string& body = transfer.response_.body;
  const std::size_t taken = std::min(size, transfer.request_.answer_limit - body.size());
  body.append(bytes, taken);
  transfer.cut_short_ = taken < size;
  return taken;
}

int Transfer::count_sending(void* self, char* /*peer*/, char* /*local*/, int /*peer_port*/,
                            int /*local_port*/) {
  ++static_cast<Transfer*>(self)->sendings_;
  return CURL_PREREQFUNC_OK;
}

bool Transfer::answer_has(const char* header) const {
  curl_header* found = nullptr;
  return curl_easy_header(handle(), header, 0, CURLH_HEADER, -1, &found) == CURLHE_OK;
}

void Transfer::finish(CURLcode result) {
  if (result == CURLE_OPERATION_TIMEDOUT) {
    response_ = {.error = Error(ErrorKind::transient,
                                fmt::format("{} did not answer within {}.", origin_,
                                            duration_text(options_.timeout)),
                                "timeout")};
    return;
  }
  if (result != CURLE_OK && !cut_short_) {
    response_ = {.error = network_error(origin_, result, detail_.data())};
    return;
  }
  if (request_.only_connects) return;

  long status = 0;
  const char* content_type = nullptr;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(handle(), CURLINFO_CONTENT_TYPE, &content_type);
  curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &retry_after);
  response_.status = static_cast<int>(status);
  if (content_type != nullptr) response_.content_type = content_type;
  response_.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(retry_after, 0, 3600));

  if (const auto kind = sort_status(response_.status)) {
    Refusal refused{.request = request_,
                    .response = response_,
                    .origin = origin_,
                    .challenges = answer_has("WWW-Authenticate"),
                    .invites_retry = answer_has("Retry-After"),
                    .answers_a_repeat = sendings_ > 1,
                    .secrets = {token_.reveal()}};
    for (const Secret& secret : options_.secrets) refused.secrets.push_back(secret.reveal());
    response_.error = status_error(refused, *kind);
  } else if (cut_short_ && request_.needs_whole_answer) {
    response_.error = Error(ErrorKind::bad_data,
                            fmt::format("The answer from {} is larger than {}.", origin_,
                                        size_text(request_.answer_limit)),
                            std::to_string(status));
  }
}

}  // namespace rowcall::http
