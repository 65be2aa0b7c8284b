#pragma once

#include <curl/curl.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/request.hpp"

// Whose fault a failed request is, in words that hold no secret.

namespace rowcall::http {

/// What a status means for the engine; nothing for 2xx.
std::optional<ErrorKind> sort_status(int status);

/// `detail` is libcurl's own account.
Error network_error(std::string_view origin, CURLcode result, std::string_view detail);

/// An answer whose status is not 2xx.
struct Refusal {
  const Request& request;
  const Response& response;
  std::string_view origin;
  /// It has `WWW-Authenticate`.
  bool challenges = false;
  /// It has `Retry-After`, with whatever time.
  bool invites_retry = false;
  /// An earlier copy of the request went unanswered.
  bool answers_a_repeat = false;
  /// Credentials that it may repeat.
  std::vector<std::string> secrets;
};

/// `kind` is what the status alone means.
Error status_error(const Refusal& refusal, ErrorKind kind);

}  // namespace rowcall::http
