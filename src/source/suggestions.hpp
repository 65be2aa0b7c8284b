#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "db/dialect.hpp"

// What a table's entry in the catalogue suggests for the settings of a source.

namespace rowcall::source {

/// The column that is most likely to only go up: a key of whole numbers, else a time of writing.
std::optional<std::string> likely_watermark(const db::Table& table);

struct TableName {
  std::string schema;
  std::string table;
};

/// Takes apart a name as the catalogue gives it, whose parts may be quoted.
TableName name_parts(std::string_view name);

struct LikelyChild {
  /// Differs from the parent's columns, and from the other children.
  std::string name;
  std::string table;
  /// The child's column, and the parent's.
  std::vector<std::pair<std::string, std::string>> match;
  bool single = false;
};

/// From the foreign keys of `parent`, and those of its schema's tables that point to it. In a
/// schema too large to search in a few seconds, the tables with similar names come first.
std::vector<LikelyChild> likely_children(const db::Table& parent, db::Connection& connection,
                                         const db::Dialect& dialect, const Deadline& deadline);

}  // namespace rowcall::source
