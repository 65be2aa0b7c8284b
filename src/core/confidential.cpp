#include "core/confidential.hpp"

#include <algorithm>

namespace rowcall {
namespace {

constexpr std::string_view opening_mark = "‹";
constexpr std::string_view closing_mark = "›";

}  // namespace

std::string confidential(std::string_view text) {
  return std::string(opening_mark).append(revealed(text)).append(closing_mark);
}

std::string confidential(const Tuple& place) {
  const bool has_words = std::ranges::any_of(place, [](const Datum& datum) {
    return datum.type == Type::text || datum.type == Type::binary || datum.type == Type::json;
  });
  return has_words ? confidential(display(place)) : display(place);
}

std::string revealed(std::string_view text) {
  std::string plain;
  for (const char byte : text) {
    plain += byte;
    // Tested as it grows, since dropping one mark may join the halves of another.
    if (plain.ends_with(opening_mark) || plain.ends_with(closing_mark))
      plain.resize(plain.size() - closing_mark.size());
  }
  return plain;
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
