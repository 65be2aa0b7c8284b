#include "http/url.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>
#include <new>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/url_login.hpp"

namespace rowcall::http {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (text.find('\0') != std::string_view::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, with_encoded_login(text).c_str(),
                   CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK) {
    return std::nullopt;
  }
  const auto part = [&](CURLUPart which) -> std::string {
    char* found = nullptr;
    if (curl_url_get(parsed.get(), which, &found, 0) != CURLUE_OK) return {};
    return CurlText(found, curl_free).get();
  };
  return Url{part(CURLUPART_SCHEME), part(CURLUPART_HOST),     part(CURLUPART_PORT),
             part(CURLUPART_USER),   part(CURLUPART_PASSWORD), part(CURLUPART_PATH),
             part(CURLUPART_QUERY)};
}

std::string percent_encoded(std::string_view text) {
  if (text.empty()) return {};
  const CurlText encoded(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())),
                         curl_free);
  if (!encoded) throw Error(ErrorKind::bad_data, "A value is too long to go into a URL.");
  return encoded.get();
}

std::string percent_decoded(const std::string& text) {
  int size = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, text.c_str(), 0, &size), curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::optional<std::string> origin_of(const std::string& url) {
  const std::optional<Url> parts = Url::parse(url);
  if (!parts || (parts->scheme != "http" && parts->scheme != "https")) return std::nullopt;
  return fmt::format("{}://{}{}{}", parts->scheme, parts->host, parts->port.empty() ? "" : ":",
                     parts->port);
}

std::vector<std::string> secrets_in(const std::string& url) {
  // A shorter segment or value is more likely a word that the answer needs to make sense.
  constexpr std::size_t shortest_key = 12;
  const Url parts = Url::parse(url).value_or(Url());
  std::vector<std::string> secrets;
  const auto add = [&](const std::string& text) {
    secrets.push_back(text);
    secrets.push_back(percent_decoded(text));
  };
  add(parts.path);
  add(parts.query);
  for (const std::string_view segment : split(parts.path, "/")) {
    if (segment.size() >= shortest_key) add(std::string(segment));
  }
  for (const std::string_view parameter : split(parts.query, "&")) {
    const std::string value(parameter.substr(parameter.find('=') + 1));
    if (value.size() >= shortest_key) add(value);
  }
  if (parts.user.empty() && parts.password.empty()) return secrets;
  add(parts.password.empty() ? parts.user : parts.password);
  secrets.push_back(base64(percent_decoded(parts.user + ':' + parts.password)));
  return secrets;
}

}  // namespace rowcall::http
