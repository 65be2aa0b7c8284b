#pragma once

#include <string>
#include <vector>

#include "sink/sql/route.hpp"

namespace rowcall::sink::sql {

/// The sink's `statement`, which may be several.
struct OwnStatement {
  /// Throws `bad_setup` if it cannot be run for each record inside a transaction.
  static OwnStatement parse(const std::string& script, const db::Dialect& dialect);

  /// Throws `bad_setup` if the database refuses it, as far as that shows without running it.
  void verify(const Access& access) const;

  /// The field for each of the route's slots.
  std::vector<std::string> parameters;
  Route route;
};

}  // namespace rowcall::sink::sql
