#pragma once

#include <cstdint>
#include <unordered_map>

#include "source/source.hpp"

namespace rowcall::engine {

/// The parked events that one exactly-once sink has. A retry for another sink polls them again,
/// with their objects as they then are, so it also knows the state in which the sink has those.
struct Spared {
  /// Whether the sink has all that this row would tell it.
  bool covers(const source::Lineage& row) const;
  /// The sink has this row. If it `was_left_out`, that is from before, perhaps in an older state.
  void note(const source::Lineage& row, bool is_parked, bool was_left_out);
  /// The row's events are marked.
  void release(const source::Lineage& row, bool is_parked);

  /// By place: 0 for an event, and its version for an object.
  std::unordered_map<std::uint64_t, std::uint64_t> versions;
};

}  // namespace rowcall::engine
