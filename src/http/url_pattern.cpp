#include "http/url_pattern.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "http/request.hpp"

namespace rowcall::http {

UrlPattern::UrlPattern(const Settings& url)
    : text_(url), origin_(origin_of(join(text_.pieces, "1")).value_or("")) {
  if (origin_.empty())
    url.fail("'url' must be an http or https URL, with fields only after its host.");
  const std::string& start = text_.pieces.front();
  const std::size_t host = start.find_first_not_of('/', start.find(':') + 1);
  if (!names().empty() && start.find_first_of("/?", host) == std::string::npos)
    url.fail("A field may stand in the path or the query of 'url', but not before them.");
}

std::string UrlPattern::fill(const std::function<Value(std::size_t)>& value_of) const {
  std::string url = text_.pieces.front();
  for (std::size_t i = 0; i < names().size(); ++i) {
    const Value value = value_of(i);
    const bool is_in_path = url.find('?') == std::string::npos;
    if (value.is_null() || (is_in_path && value.text.empty())) {
      throw Error(ErrorKind::bad_data, fmt::format("The URL needs '{}', which is {}.", names()[i],
                                                   value.is_null() ? "NULL" : "empty"));
    }
    // Servers resolve these even when they are percent-encoded.
    if (is_in_path && (value.text == "." || value.text == "..")) {
      throw Error(ErrorKind::bad_data,
                  fmt::format("The URL's path needs '{}', which is only dots, and so would lead to "
                              "another place.",
                              names()[i]));
    }
    url += percent_encoded(value.text);
    url += text_.pieces[i + 1];
  }
  return url;
}

}  // namespace rowcall::http
