#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rowcall::http {

/// A URL of any scheme, taken apart. A part that it lacks is empty.
struct Url {
  /// Takes a login as it was typed. Nothing if `text` is no URL.
  static std::optional<Url> parse(std::string_view text);

  std::string scheme;
  /// An IPv6 address has its brackets.
  std::string host;
  std::string port;
  /// These four are still percent-encoded.
  std::string user;
  std::string password;
  std::string path;
  std::string query;
};

/// `text` as one path segment or query value.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(const std::string& text);

/// The scheme, host and port of `url`, which are safe to show. Nothing unless it is a valid http
/// or https URL.
std::optional<std::string> origin_of(const std::string& url);

/// What may be a credential in `url`, in the forms in which a server may repeat it.
std::vector<std::string> secrets_in(const std::string& url);

}  // namespace rowcall::http
