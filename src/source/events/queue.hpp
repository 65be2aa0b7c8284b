#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "source/children/relation.hpp"
#include "source/events/event_table.hpp"
#include "source/marking/deliveries.hpp"
#include "source/source.hpp"

namespace rowcall::source {

/// Events that a transaction holds.
struct Claim {
  /// What the events are rows of.
  std::deque<Page> pages;
  /// The first of the queue, in its order.
  std::vector<Event> claimed;
  /// The other due events of their objects, and those of `early_events`.
  std::vector<Event> others;
  /// The queue may hold more.
  bool is_partial = false;
};

/// The pending events that a claim does not give.
struct Survey {
  /// Nonzero after an empty claim only if they are locked, or have only just come.
  std::int64_t due = 0;
  std::int64_t future = 0;
  /// Until the first of those is due, if its time can be read as a date.
  std::optional<Duration> wait;
  /// A sentence about the events that have no id, if there are any.
  std::string fault;
};

/// Finds and locks events. Its calls, but for `findings`, run inside the poll's transaction.
class Queue {
 public:
  /// Throws `bad_setup` if the table, or the user's poll, does not fit the settings.
  Queue(const Settings& events, bool rehearsal, const Access& access);

  /// Whether claiming sorts the whole table.
  bool lacks_index() const { return lacks_index_; }
  /// Whether other transactions can change objects while this one is open.
  bool has_rivals() const { return table_.has_rivals(); }
  std::vector<Finding> findings(const Access& access) const;

  Survey survey(const Access& access) const;
  /// Throws `bad_setup` if at least `many` events are due and no pending one has a known object
  /// name, which points to a misspelling.
  void require_known_names(const Claim& claim, std::size_t many, const Access& access) const;

  /// The first events that nobody else holds, and that meet none of the conditions `passed`.
  Claim claim(std::size_t most, const Access& access,
              std::span<const std::string> passed = {}) const;
  /// Adds `others`. Gives false if another worker holds an event of one of the objects, having
  /// dropped those objects. The transaction must then be rolled back, to free their events.
  /// Conditions for the first such objects are added to `passed`. `earlier` is as for a Haul.
  bool complete(Claim& claim, std::vector<std::string>& passed, const Deliveries* earlier,
                const Access& access);
  /// Locks the claimed events again in a new transaction, and drops those that it cannot.
  void reclaim(Claim& claim, const Access& access) const;

  /// Of the keys of these events of one object name, those for which a Delete is pending.
  std::unordered_set<std::string> deleted_keys(const std::string& object,
                                               std::span<const Event> events,
                                               const Access& access) const;

 private:
  /// The SELECT of all due events, in order.
  std::string in_order(bool locks, std::span<const std::string> passed = {}) const;
  /// `is_pending`, in a form that cannot lead the planner to the queue's index.
  std::string still_pending() const;
  std::string with_keys(const std::string& object, const EventTable::Pick& keys) const;
  /// Moves the events that cannot be locked to the end, and gives those.
  std::span<Event> lock(std::vector<Event>& events, const Access& access) const;
  void add_others(Claim& claim, const std::string& object, const Deliveries* earlier,
                  const Access& access) const;

  const Settings& events_;
  const db::Dialect& dialect_;
  bool is_own_;
  EventTable table_;
  bool locks_;
  bool lacks_index_ = false;
  /// The objects of the last claim had further events.
  bool expects_others_ = false;
};

}  // namespace rowcall::source
