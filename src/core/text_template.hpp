#pragma once

#include <string>
#include <vector>

#include "core/settings.hpp"

namespace rowcall {

/// A setting's text with `{name}` places in it.
struct TextTemplate {
  /// Throws UsageError, which does not show the text.
  explicit TextTemplate(const Settings& setting);

  /// The text before each place, then the text after the last.
  std::vector<std::string> pieces;
  std::vector<std::string> names;
};

}  // namespace rowcall
