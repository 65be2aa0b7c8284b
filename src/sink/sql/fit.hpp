#pragma once

#include <optional>
#include <string>

#include "core/page.hpp"

namespace rowcall::sink::sql {

/// Gives values the form in which one column takes them unchanged, whatever database they are from.
/// The default one changes nothing.
struct Fit {
  std::string column;
  Type type = Type::null;
  /// The digits that the column keeps after the point of a number or a second, if more are refused.
  std::optional<int> places;
  /// Whether the database keeps all digits of a number. Null if it does, or need not.
  bool (*keeps_number)(Value) = nullptr;

  /// Adds a cell to `page`. Throws `bad_data` if the column would round `value`.
  void add(Value value, Page& page) const;
};

}  // namespace rowcall::sink::sql
