#pragma once

#include <string>
#include <vector>

#include "simulation/dice.hpp"

namespace rowcall::simulation {

/// What a history runs: a configuration, and the database that it meets.
struct Scenario {
  enum class Kind : std::uint8_t {
    ids,     ///< A table source, by its primary key.
    times,   ///< The same by a timestamp, which each update sets.
    ticks,   ///< The same by an integer that is not unique.
    query,   ///< A query source that clears a flag, or deletes.
    events,  ///< An events source.
  };

  static Scenario draw(Dice& dice);

  bool is_table() const { return kind != Kind::query && kind != Kind::events; }
  /// Whether a table source sends a row again when it is updated.
  bool has_stamps() const { return kind == Kind::times || kind == Kind::ticks; }
  bool filters_out(std::int64_t value) const { return filters && value % 5 == 0; }

  Kind kind = Kind::ids;
  std::string yaml;
  /// For each sink, whether it is exactly-once.
  std::vector<bool> exactly_once;
  /// A poll takes as many rows as there are.
  bool takes_all = false;
  /// It locks its rows, so after a failure it commits the marks of those that were settled.
  bool marks_in_part = false;
  bool filters = false;
  bool stops_at_bad_row = false;
  /// Each poll makes one message.
  bool per_poll = false;

  // Of a table source.
  bool shows_writers = false;
  bool has_key = true;
  bool starts_now = false;
  Duration order_wait{};
  Duration late_window{};
  /// Stamps are rounded down to this.
  Duration tick{1};

  /// Whether the database can say how a transaction ended.
  bool tells_outcomes = false;
};

}  // namespace rowcall::simulation
