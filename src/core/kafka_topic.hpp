#pragma once

#include <string_view>

namespace rowcall {

inline constexpr std::string_view topic_name_rule =
    "A Kafka topic's name has 1 to 249 ASCII letters, digits, dots, hyphens and underscores.";

inline bool is_topic_name(std::string_view name) {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  return !name.empty() && name.size() <= 249 && name != "." && name != ".." &&
         name.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace rowcall
