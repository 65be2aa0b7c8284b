#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/records.hpp"
#include "core/settings.hpp"
#include "db/dialect.hpp"

namespace rowcall::source {

/// Declares `children` and the limit on a parent's size, which are keys of whatever has children.
std::vector<Setting> children_settings();

/// Parents with their children.
struct Families {
  /// The first of the parents, as many as fit a page and at least one, each with a json column
  /// for each child. Those come after the parent's own columns and before its hidden ones.
  Page page;
  /// Parents that are too large or ambiguous, in order. Their children are `absent`.
  std::vector<Failure> failures;
};

/// Whether the row is such a failure.
bool lacks_children(const Page& page, std::size_t row);

/// Reads the rows that belong to a page of parents, with one query for each child at each level.
class Children {
 public:
  /// Null if `owner`, the group that may hold `children`, has none. `table` is the parent's, if it
  /// has one; `columns` are all that the parent offers. Throws `bad_setup` for a wrong table,
  /// column or match.
  static std::unique_ptr<Children> open(const Settings& owner, const db::Table* table,
                                        const Columns& columns, db::Connection& connection,
                                        const db::Dialect& dialect, const Deadline& deadline);

  virtual ~Children() = default;

  /// The parent's columns that `attach` needs.
  virtual std::vector<std::string> matched_columns() const = 0;
  /// The columns that `attach` gives for parents with these.
  virtual Columns columns(const Columns& parents) const = 0;
  /// Children whose match no index serves, as sentences.
  virtual std::vector<std::string> cautions() const = 0;

  /// `connection` must be in the transaction that read `parents`, so that all agree.
  virtual Families attach(const Page& parents, db::Connection& connection,
                          const Deadline& deadline) = 0;
};

}  // namespace rowcall::source
