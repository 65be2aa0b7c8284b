#pragma once

#include <map>
#include <set>
#include <string>

#include "state/backend.hpp"

namespace rowcall::state {

/// What an instance is ready to run. Instances' files differ during a rolling change.
struct Offer {
  /// False for a command that holds a source for a moment, and for an instance that is stopping.
  bool running = false;
  std::set<std::string> sources;
  /// The names that its sources are `renamed_from`.
  std::set<std::string> former_names;

  /// All but `running`.
  std::string pack() const;
  bool operator==(const Offer&) const = default;
};

struct Instance {
  /// `host:process`.
  std::string name;
  /// Its lease has run out, but nobody has evicted it yet.
  bool expired = false;
  Offer offer;
};

struct Lease {
  std::int64_t owner = 0;
  /// Grows each time that the source is claimed.
  std::int64_t fence = 0;
};

/// Who shares a state, and who holds which source.
struct Roster {
  /// By id.
  std::map<std::int64_t, Instance> instances;
  /// By source. One that nobody holds is left out.
  std::map<std::string, Lease> leases;

  static Roster read(Backend& database);

  /// The id of the living instance that holds `source`, or 0.
  std::int64_t owner_of(const std::string& source) const;
  /// Whether a living instance is ready to run `source`.
  bool is_offered(const std::string& source) const;
  /// Whether a living instance has renamed `source`.
  bool is_renamed(const std::string& source) const;
};

}  // namespace rowcall::state
