#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/settings.hpp"
#include "db/dialect.hpp"
#include "source/children/children.hpp"

namespace rowcall::source {

/// What a table source reads, and in which order.
struct Layout {
  /// For people: `public.orders`, or `the SELECT from orders`.
  std::string name;
  /// Gives the rows, with no order or limit.
  std::string select;
  /// What must start any statement that holds `select`.
  std::string prelude;
  /// As `db::Dialect::ceiling` gives it for the watermark.
  std::string ceiling;
  Columns columns;
  /// The last columns of `select`, which are read only to order or match by.
  std::size_t hidden = 0;
  /// Whether `select` lists the columns because the login may read only some.
  bool partly_granted = false;
  /// The columns that `select` computes anew at each reading, which say nothing of the row.
  std::vector<std::string> restless;
  /// The watermark, then any tie-breakers.
  std::vector<std::string> order;
  /// How many of those are the watermark.
  std::size_t watermarks = 0;
  /// Whether rows may leave and come back without being deleted.
  bool filtered = false;
  /// Whether no two rows agree in all of `order`.
  bool unique = false;
  /// The primary key, or what stands for it.
  std::vector<std::string> key;
  std::unique_ptr<Children> children;

  /// Throws `bad_setup` for a wrong table or column.
  static Layout read(const Settings& table, db::Connection& connection, const db::Dialect& dialect,
                     const Deadline& deadline);

  const Column& column(const std::string& named) const;
  const Column& first() const { return column(order.front()); }
  /// Whether the first column holds whole numbers.
  bool counts() const;
  /// Whether a late row can only fill a gap between two ids.
  bool leaves_gaps() const { return counts() && unique && order.size() == 1; }
  /// Whether a row that changes is sent again, and is then known for the same row.
  bool sends_updates() const { return !leaves_gaps() && !key.empty(); }
  /// The columns by which a parked row is named and sought.
  const std::vector<std::string>& locator() const { return key.empty() ? order : key; }
  /// `id`, or `(made, id)`.
  std::string order_text() const;

  /// What a position in this layout belongs to.
  std::string identity() const;
  /// Goes back to the order that `saved` names, if only a new unique key has changed that.
  void keep_order_of(const std::string& saved);
  /// Whether another identity names a table of this name, in whatever way and order.
  bool shares_table_with(const std::string& other) const;
  /// Every identity holds this.
  static constexpr const char* identity_mark = " in order of ";
};

/// The user's own SELECT, ready to be wrapped. Throws UsageError if it cannot be.
std::string own_select(const Settings& select, const db::Dialect& dialect);

}  // namespace rowcall::source
