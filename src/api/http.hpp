#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace rowcall::api {

inline constexpr std::size_t most_body_bytes = std::size_t{1} << 20U;

/// A request's head.
struct Request {
  using Values = std::map<std::string, std::string>;

  std::string method;
  /// Decoded, and without the slashes.
  std::vector<std::string> path;
  Values query;
  /// Names are in lower case. The values of a repeated header are joined by commas.
  Values headers;
  Values cookies;
  /// The IP address at the other end of the connection.
  std::string peer;

  /// Empty if it is missing.
  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct Response {
  unsigned status = 204;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

/// What is to become of a request, decided from its head, so that no stranger's body is kept.
struct Reception {
  std::size_t most_bytes = 0;
  /// Is given no body if that was larger.
  std::function<Response(std::optional<std::string> body)> answer;
};

/// Called on many threads at once. Neither it nor the answer may throw.
using Receiver = std::function<Reception(Request request)>;

}  // namespace rowcall::api
