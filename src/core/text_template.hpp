#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/settings.hpp"

namespace rowcall {

/// A setting's text with `{name}` places in it.
struct TextTemplate {
  /// Throws UsageError, which does not show the text.
  explicit TextTemplate(const Settings& setting);
  TextTemplate(std::vector<std::string> all_pieces, std::vector<std::string> all_names)
      : pieces(std::move(all_pieces)), names(std::move(all_names)) {}

  /// The text before each place, then the text after the last.
  std::vector<std::string> pieces;
  std::vector<std::string> names;
};

}  // namespace rowcall
