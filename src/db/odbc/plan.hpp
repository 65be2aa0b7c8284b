#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "db/odbc/fields.hpp"

namespace rowcall::db::odbc {

/// A statement, as the driver is to run it.
struct Plan {
  /// With a `?` for each column of `arguments`.
  std::string sql;
  Page arguments;
  /// Null if `lay_out` is to find it from the result.
  std::shared_ptr<const Layout> layout;
  std::function<Layout(Query&)> lay_out = layout_of;
  /// It is always so if it has arguments.
  bool is_prepared = false;
};

/// `sql` with a `?` for each of its `$1` or `?1`, as `prefix` has it, and the values in that order.
Plan with_markers(const std::string& sql, char prefix, const Page& parameters,
                  std::string_view who);

}  // namespace rowcall::db::odbc
