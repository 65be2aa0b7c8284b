#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/settings.hpp"
#include "db/database.hpp"
#include "engine/settings/additions.hpp"

namespace rowcall::engine {

/// A table source that names a `pattern`, and so stands for one source for each table that matches.
struct Pattern {
  static constexpr std::size_t most_tables = 10'000;

  /// Its entry in `sources`.
  Settings settings;
  std::shared_ptr<db::Database> database;

  const std::string& name() const { return settings.name; }
  /// What `FoundTables::search` holds once this has searched.
  std::string search_text() const;

  /// Asks the database. A failure leaves the tables as they were `before`, and is noted with them.
  FoundTables search(const FoundTables& before, const Deadline& deadline) const;

  /// The entry for one table. One that `came_later` starts at its beginning, whatever `start` says,
  /// since it had rows before it was found.
  Settings source_for(const std::string& table, bool came_later) const;
};

}  // namespace rowcall::engine
