#include "core/text_template.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace rowcall {

TextTemplate::TextTemplate(const Settings& setting) {
  const std::vector<std::string_view> parts = split(setting.text, "{");
  pieces.emplace_back(parts.front());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::size_t end = parts[i].find('}');
    if (end == std::string_view::npos)
      setting.fail(fmt::format("'{}' has a '{{' with no '}}'.", setting.name));
    names.emplace_back(trim(parts[i].substr(0, end)));
    pieces.emplace_back(parts[i].substr(end + 1));
  }
}

}  // namespace rowcall
