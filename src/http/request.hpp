#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "http/url.hpp"

namespace rowcall::http {

struct Header {
  std::string name;
  std::string value;
};

struct Request {
  /// In capitals. GET sends no body.
  std::string method = "GET";
  /// Put row text into it through `percent_encoded`.
  std::string url;
  /// Of several with one name, the first is sent. The client's own come before all of these.
  std::vector<Header> headers;
  std::string body;
  /// No more of the answer's body is read.
  std::size_t answer_limit = std::size_t{1} << 20U;
  /// Whether an answer past the limit is a failure, or only cut short.
  bool needs_whole_answer = true;
  /// Nothing is sent, and a connection is success.
  bool only_connects = false;
};

struct Response {
  /// 0 if there was no answer.
  int status = 0;
  std::string content_type;
  std::string body;
  /// How long the server asked to be left alone, up to an hour.
  Duration retry_after{};
  /// Empty only for a 2xx answer. Its code is the status, if there was one. It names the server,
  /// but no path, query or credentials.
  std::optional<Error> error;

  /// The text of a member of the JSON object that is the body. Empty if there is none.
  std::string member(const std::string& name) const;
};

/// A sentence on why `header` cannot be sent, if it cannot. It never shows the value.
std::optional<std::string> header_problem(const Header& header);

}  // namespace rowcall::http
