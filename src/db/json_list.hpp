#pragma once

#include <ranges>
#include <tuple>

#include "core/json_text.hpp"

namespace rowcall::db {

/// Appends `values` as a JSON array. Gives false if one of them is not UTF-8.
template <std::ranges::input_range Values>
[[nodiscard]] bool write_json_list(Bytes& out, Values&& values) {
  bool is_sound = true;
  out.append('[');
  const std::size_t start = out.size();
  for (const Value value : std::forward<Values>(values)) {
    if (out.size() > start) out.append(',');
    is_sound = write_json(out, value) && is_sound;
  }
  out.append(']');
  return is_sound;
}

/// Values as one parameter, a JSON array. The server checks their encoding.
template <std::ranges::input_range Values>
Datum json_list(Values&& values) {
  Bytes json;
  std::ignore = write_json_list(json, std::forward<Values>(values));
  return Datum::of({Type::json, json.view()});
}

}  // namespace rowcall::db
