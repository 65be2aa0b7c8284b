#pragma once

#include <deque>
#include <string>
#include <vector>

#include "source/events/objects.hpp"
#include "source/events/queue.hpp"
#include "source/marking/deliveries.hpp"

namespace rowcall::source {

/// One poll's events, on their way from a claim to rows and then to their marks.
class Haul {
 public:
  /// What is to become of the events.
  struct Settlement {
    std::vector<Event> done;
    std::vector<Event> failed;
    std::vector<std::string> reasons;
    /// Those that had no row of their own, so that the engine has not seen them.
    std::vector<Event> unseen;
    /// For those of them that failed.
    std::vector<state::DeadLetter> letters;
    std::int64_t merged = 0;
    std::int64_t obsolete = 0;
    std::int64_t missing = 0;
    std::int64_t unknown = 0;
  };

  /// Works out the messages, inside the snapshot that `read_objects` will have. `earlier`
  /// is given for exactly-once, and else null.
  Haul(Claim claim, Objects& objects, const Deliveries* earlier, const Access& access);

  /// Reads the objects of the first messages, until they fill `most_bytes`.
  void read_objects(std::size_t page_bytes, std::size_t most_bytes, const Access& snapshot);
  /// Finds out which rows are gone for a good reason. Call it after `read_objects`.
  void explain_gone(const Queue& queue, const Access& access);
  /// Gives the rows their ids. With `per_poll`, the poll ends where a repeated one did.
  void number(Deliveries& deliveries, const Context& context);

  /// How many messages `read_objects` got through, and whether that was all.
  std::size_t taken() const { return taken_; }
  bool is_whole() const { return taken_ == messages_.size(); }
  /// Whether events may be left for the next poll.
  bool is_partial() const;

  std::size_t rows() const { return hashes_end_.size(); }
  /// The hashes by which Deliveries knows so many of its first rows, and their events.
  std::span<const Hash> hashes(std::size_t rows) const {
    return std::span(hashes_).first(rows == 0 ? 0 : hashes_end_[rows - 1]);
  }

  /// Those of the rows that it has numbered, and then left to the next poll.
  std::span<const Hash> hashes_left() const {
    return std::span(hashes_).subspan(hashes(rows()).size());
  }

  bool is_spent() const { return readings_.empty(); }
  Reading next();

  /// `receipts` are those of the readings that had rows, in order.
  Settlement settle(std::span<const Receipt> receipts, bool skips_missing) const;

 private:
  /// A message that gets no row: its object is gone, or its object name is unknown.
  struct Gone {
    std::uint32_t message = 0;
    bool is_obsolete = false;
  };

  /// How adding a row went.
  struct Row {
    std::string fault;
    /// Its object is gone, so nothing was added.
    bool is_gone = false;
    /// The bytes that were read in vain.
    std::size_t wasted = 0;
  };

  /// Sees to it that a Delete is not the last word on an object that was created after it. Gives
  /// the Deletes that must be followed by their objects' present state.
  std::vector<bool> outlive_deletes(const Access& snapshot);
  /// Adds a Create after the message of each of those.
  void add_restorations(const std::vector<bool>& is_outlived);
  /// Those of these events whose rows exist.
  std::vector<std::uint32_t> with_rows(std::span<const std::uint32_t> events,
                                       const Access& snapshot);

  /// Stands for an event, whatever becomes of its object.
  Hash hash_of(std::uint32_t event) const;
  /// An exactly-once sink knows a message by its events, since its object is read anew each time.
  void imprint(Reading& reading, const Merged& message, std::uint64_t number_of_row,
               Deliveries& deliveries);
  /// Call it for the rows in their order.
  Lineage trace(const Merged& message, const Page& page, std::size_t row, bool is_last);

  Row add_row(Page& page, const Merged& message, std::size_t lookup, const Access& snapshot);
  /// The cells before `data`, and those after it.
  void add_front(Page& page, std::uint32_t event) const;
  void add_back(Page& page, std::uint32_t event) const;
  /// An event as it stands in its table.
  static void add_bare_row(Page& page, const Event& event);

  Claim claim_;
  Objects& objects_;
  /// In the order in which they were raised.
  std::vector<Event> events_;
  Subjects subjects_;
  std::vector<Merged> messages_;
  /// With exactly-once, each object's.
  std::vector<std::uint32_t> last_events_;
  /// Likewise, the place of its last Delete among the rows that are traced so far.
  std::vector<std::uint64_t> last_deletes_;
  std::size_t taken_ = 0;
  /// The message of each row, through all pages.
  std::vector<std::uint32_t> message_of_row_;
  std::vector<Hash> hashes_;
  /// For each row, where its hashes end.
  std::vector<std::size_t> hashes_end_;
  std::vector<Gone> gone_;
  std::deque<Reading> readings_;
};

/// What the engine makes the locator of an event's dead letter.
std::string event_locator(Value id);

}  // namespace rowcall::source
