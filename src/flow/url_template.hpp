#pragma once

#include <string>
#include <vector>

#include "core/settings.hpp"
#include "flow/path.hpp"
#include "http/url_pattern.hpp"

namespace rowcall::flow {

/// A URL with `{field}` places in its path or query.
class UrlTemplate {
 public:
  /// Throws UsageError, which does not show the URL.
  explicit UrlTemplate(const Settings& url) : pattern_(url) {}

  /// Throws `bad_setup` for a field that no record can have.
  void bind(const Layout& input);

  /// Throws `bad_data` for a value that would make it the URL of something else.
  std::string fill(const Page& page, std::size_t record);

 private:
  http::UrlPattern pattern_;
  std::vector<Path> fields_;
};

}  // namespace rowcall::flow
