#pragma once

#include <optional>
#include <string>
#include <vector>

#include "migrate/connector.hpp"
#include "migrate/offsets.hpp"
#include "migrate/remarks.hpp"

namespace rowcall::migrate {

/// A table that a connector reads, or a pattern of them.
struct Selection {
  std::string name;
  std::vector<std::string> excluded;
  /// Empty where the connector finds it by itself, or the mode has none.
  std::string id_column;
  std::vector<std::string> time_columns;
  std::optional<Offset> offset;

  bool is_pattern() const { return name.find_first_of("*?") != std::string::npos; }
  /// Without its schema.
  std::string table() const { return name.substr(name.rfind('.') + 1); }
};

/// Each table that has an offset is named, and left out of the patterns. Throws UsageError for a
/// regular expression that no patterns can stand for.
std::vector<Selection> select_tables(Connector& connector, const Offsets& offsets,
                                     Remarks& remarks);

}  // namespace rowcall::migrate
