#include "core/confidential.hpp"

namespace rowcall {
namespace {

constexpr std::string_view opening_mark = "‹";
constexpr std::string_view closing_mark = "›";

}  // namespace

std::string confidential(std::string_view text) {
  std::string marked(opening_mark);
  for (const char byte : text) {
    marked += byte;
    // Tested as it grows, since dropping one mark may join the halves of another.
    const std::string_view inside = std::string_view(marked).substr(opening_mark.size());
    if (inside.ends_with(opening_mark) || inside.ends_with(closing_mark))
      marked.resize(marked.size() - closing_mark.size());
  }
  return marked.append(closing_mark);
}

std::string concealed(std::string_view text) {
  std::string shown;
  for (std::size_t start = 0; (start = text.find(opening_mark)) != std::string_view::npos;) {
    shown.append(text.substr(0, start)).append("‹hidden›");
    const std::size_t end = text.find(closing_mark, start);
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + closing_mark.size());
  }
  return shown.append(text);
}

}  // namespace rowcall
