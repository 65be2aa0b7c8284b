#include "http/client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "http/token_source.hpp"
#include "http/transfer.hpp"

namespace rowcall::http {
namespace {

void* make_multi() {
  [[maybe_unused]] static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = curl_multi_init();
  if (multi == nullptr) throw Error(ErrorKind::transient, "Cannot start an HTTP client.");
  // The default shrinks with the number of running requests, closing connections between pages.
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 64L);
  return multi;
}

/// Whether any other request to that server would fail in the same way.
bool fails_all(const Response& response) {
  if (!response.error || response.error->kind() == ErrorKind::bad_data) return false;
  return response.error->kind() == ErrorKind::transient || response.status == 0 ||
         response.status == 401;
}

}  // namespace

struct Client::Strand {
  const Request* request = nullptr;
  Response response;
  Secret token;
  bool has_new_token = false;
  /// Set while the request is under way.
  std::optional<Transfer> transfer;

  CURL* handle() const { return transfer ? transfer->handle() : nullptr; }
};

Client::Client(Options options)
    : options_(std::move(options)),
      multi_(nullptr, [](void* multi) { curl_multi_cleanup(multi); }) {}

Response Client::perform(const Request& request, const Deadline& deadline) {
  return std::move(perform_all({&request, 1}, 1, deadline).front());
}

std::vector<Response> Client::perform_all(std::span<const Request> requests, std::size_t parallel,
                                          const Deadline& deadline) {
  std::vector<Response> responses(requests.size());
  std::vector<std::size_t> asked(std::min(parallel, requests.size()));
  std::size_t next = 0;
  const auto turn = [&](std::size_t strand, Response* answer) -> const Request* {
    if (answer != nullptr) {
      for (; fails_all(*answer) && next < requests.size(); ++next)
        responses[next] = {.retry_after = answer->retry_after, .error = answer->error};
      responses[asked[strand]] = std::move(*answer);
    }
    if (next == requests.size()) return nullptr;
    asked[strand] = next;
    return &requests[next++];
  };
  converse(asked.size(), turn, deadline);
  return responses;
}

void Client::reach(const std::string& url, const Deadline& deadline) {
  const Response response = perform({.url = url, .only_connects = true}, deadline);
  if (response.error) throw Error(*response.error);
}

bool Client::start(Strand& strand, const Deadline& deadline) {
  strand.response = {.error = Transfer::refusal(*strand.request)};
  if (strand.response.error) return false;
  try {
    if (options_.tokens) strand.token = options_.tokens->get(deadline);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    strand.response.error = error;
    return false;
  }
  strand.transfer.emplace(multi_.get(), options_, strand.token, *strand.request, strand.response);
  return true;
}

bool Client::start_again(Strand& strand, const Deadline& deadline) {
  if (strand.response.status != 401 || !options_.tokens || strand.has_new_token) return false;
  options_.tokens->discard(strand.token);
  strand.has_new_token = true;
  return start(strand, deadline);
}

void Client::converse(std::size_t strands, const Turn& turn, const Deadline& deadline) {
  if (!multi_) multi_.reset(make_multi());
  CURLM* multi = multi_.get();
  const std::stop_callback wake(deadline.stop_token(), [multi] { curl_multi_wakeup(multi); });

  std::vector<Strand> all(strands);
  const auto advance = [&](Strand& strand) {
    do {
      strand.has_new_token = false;
      strand.request =
          turn(&strand - all.data(), strand.request == nullptr ? nullptr : &strand.response);
    } while (strand.request != nullptr && !start(strand, deadline));
  };
  for (Strand& strand : all) advance(strand);

  for (;;) {
    const auto busy = std::ranges::find_if(all, &Strand::handle);
    if (busy == all.end()) return;
    deadline.check(busy->transfer->origin());

    int count = 0;
    if (const CURLMcode code = curl_multi_perform(multi, &count); code != CURLM_OK) {
      throw Error(ErrorKind::transient,
                  fmt::format("The HTTP client failed: {}.", curl_multi_strerror(code)));
    }
    bool any_ended = false;
    while (const CURLMsg* ended = curl_multi_info_read(multi, &count)) {
      any_ended = true;
      Strand& strand = *std::ranges::find(all, ended->easy_handle, &Strand::handle);
      strand.transfer->finish(ended->data.result);
      strand.transfer.reset();
      if (!start_again(strand, deadline)) advance(strand);
    }
    if (!any_ended) {
      const auto wait = std::chrono::ceil<std::chrono::milliseconds>(
          std::min<Duration>(deadline.remaining(), std::chrono::seconds(1)));
      curl_multi_poll(multi, nullptr, 0, static_cast<int>(wait.count()), nullptr);
    }
  }
}

}  // namespace rowcall::http
