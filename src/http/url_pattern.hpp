#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/text_template.hpp"
#include "core/value.hpp"

namespace rowcall::http {

/// A URL with `{name}` places in its path or query.
class UrlPattern {
 public:
  /// Throws UsageError, which does not show the URL.
  explicit UrlPattern(const Settings& url);

  const std::vector<std::string>& names() const { return text_.names; }
  /// The scheme, host and port, which no value can change.
  const std::string& origin() const { return origin_; }

  /// `value_of(i)` is what stands for name `i`. Throws `bad_data` for a value that would make it
  /// the URL of something else.
  std::string fill(const std::function<Value(std::size_t)>& value_of) const;

 private:
  TextTemplate text_;
  std::string origin_;
};

}  // namespace rowcall::http
