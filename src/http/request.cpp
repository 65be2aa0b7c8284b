#include "http/request.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/json_view.hpp"
#include "core/text.hpp"

namespace rowcall::http {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string url_part(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, 0) != CURLUE_OK) return {};
  return CurlText(text, curl_free).get();
}

}  // namespace

std::string Response::member(const std::string& name) const {
  const std::optional<Datum> found = is_json(body) ? json_member(body, {&name, 1}) : std::nullopt;
  return found ? found->text : "";
}

std::optional<ErrorKind> sort_status(int status) {
  constexpr std::array wrong_setup{401, 402, 403, 404, 405, 407, 410, 415, 421, 426};
  if (status >= 200 && status < 300) return std::nullopt;
  if (status == 408 || status == 425 || status == 429 || status >= 500) return ErrorKind::transient;
  if (status < 400 || std::ranges::count(wrong_setup, status) > 0) return ErrorKind::bad_setup;
  return ErrorKind::bad_data;
}

std::string percent_encoded(std::string_view text) {
  if (text.empty()) return {};
  const CurlText encoded(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())),
                         curl_free);
  if (!encoded) throw Error(ErrorKind::bad_data, "A value is too long to go into a URL.");
  return encoded.get();
}

std::optional<std::string> origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (url.find('\0') != std::string::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    return std::nullopt;
  }
  const std::string scheme = url_part(parsed.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const std::string port = url_part(parsed.get(), CURLUPART_PORT);
  return fmt::format("{}://{}{}{}", scheme, url_part(parsed.get(), CURLUPART_HOST),
                     port.empty() ? "" : ":", port);
}

std::optional<std::string> header_problem(const Header& header) {
  constexpr std::string_view name_characters =
      "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
  constexpr std::array<std::string_view, 6> framing{"connection", "content-length",    "expect",
                                                    "host",       "transfer-encoding", "upgrade"};
  constexpr std::size_t longest_value = std::size_t{64} << 10U;

  const std::string name = lower_case(header.name);
  if (name.empty() || name.find_first_not_of(name_characters) != std::string::npos)
    return "An HTTP header's name must be made of ASCII letters, digits and marks such as '-'.";
  if (std::ranges::count(framing, name) > 0)
    return fmt::format("The header {} belongs to HTTP itself, and cannot be set.", header.name);
  const auto is_control = [](unsigned char byte) {
    return (byte < 0x20U && byte != '\t') || byte == 0x7FU;
  };
  if (std::ranges::any_of(header.value, is_control)) {
    return fmt::format("The value of the header {} holds a line break or a control character.",
                       header.name);
  }
  if (header.value.size() > longest_value) {
    return fmt::format("The value of the header {} is longer than {}.", header.name,
                       size_text(longest_value));
  }
  return std::nullopt;
}

}  // namespace rowcall::http
