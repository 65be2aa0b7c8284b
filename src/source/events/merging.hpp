#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "source/events/event.hpp"

namespace rowcall::source {

/// What merging needs to know of an event.
struct Change {
  /// The same for the events of one object, and less than the number of events.
  std::uint32_t object = 0;
  Verb verb = Verb::update;
  bool is_from_child = false;
  /// With exactly-once, the number under which it may have been sent before; else 0.
  std::uint64_t delivery = 0;
};

/// The events that make one message, by their places among the changes.
struct Merged {
  std::uint32_t lead = 0;
  std::vector<std::uint32_t> duplicates;
  /// The next message is for the same event, which is done only once both are.
  bool is_continued = false;
};

/// `changes` are in the order in which they were raised, which each object keeps. `queue` has those
/// that were claimed, in the queue's order: each gives its object a turn for its next message.
/// Consecutive Updates of an object merge. What children raised joins any other message of the
/// object, since that is read after all of them. Only events of one `delivery` merge, so that a
/// message that was sent before comes together again as it was.
std::vector<Merged> merge_changes(std::span<const Change> changes,
                                  std::span<const std::uint32_t> queue);

}  // namespace rowcall::source
