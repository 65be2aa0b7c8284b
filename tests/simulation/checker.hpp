#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/hash.hpp"
#include "simulation/world.hpp"

namespace rowcall::simulation {

/// One write of the application. Its serial, which messages carry, is its index among all changes.
struct Change {
  std::int64_t row = 0;
  std::int64_t stamp = 0;
  std::int64_t value = 0;
  bool deletes = false;
  /// It is dated in the future.
  bool is_ahead = false;
  /// The change that flagged the row, if it has not been marked since; else this one.
  std::int64_t spell = 0;
  /// When its transaction took the table's write lock, and when it committed.
  Moment locked_at{};
  Moment committed_at = never;
  /// The spell that it began was ended by a mark of a former owner.
  bool has_stale_mark = false;
};

/// What a message or a dead letter is about.
struct Subject {
  /// The change whose values it has.
  std::int64_t serial = 0;
  /// Of an events source, the change that raised its event; else the same.
  std::int64_t event = 0;

  bool operator==(const Subject&) const = default;
};

struct Arrival {
  std::size_t sink = 0;
  Subject subject;
  Hash id;
  bool is_late = false;
  const Process* sender = nullptr;

  // The checker fills in the rest.
  Moment at{};
  /// When the sender learnt that it had been accepted.
  Moment confirmed_at = never;
  /// When the transaction that read it began.
  Moment read_at{};
  bool is_stale = false;
  /// How often the source had been opened.
  int opening = 0;
};

struct Letter {
  Subject subject;
  /// Empty if it is for all.
  std::optional<std::size_t> sink;
};

/// Holds rowcall to its promises. It knows only what the application has done, and what the
/// database, the sinks and the state have been told.
class Checker {
 public:
  explicit Checker(World& world) : world_(world), scenario_(world.scenario) {}

  /// The first promise that was broken; empty if none was.
  const std::string& violation() const { return violation_; }
  void fail(const std::string& violation);

  /// Gives a new serial.
  std::int64_t add(Change change);
  Change& change(std::int64_t serial) { return changes_.at(serial); }
  /// Whether a sink rejects this change, for as long as it has not been mended.
  bool is_bad(std::int64_t serial, std::size_t sink) const;
  bool has_bad_rows = false;

  /// Gives a number for `confirm`.
  std::size_t arrived(Arrival arrival);
  void confirm(std::size_t arrival) { arrivals_[arrival].confirmed_at = world_.now(); }
  /// The mark of a row or an event has been committed.
  void marked(std::int64_t serial, const Process& marker);
  int marks() const { return marks_; }
  /// The state now has these. A position is a stamp and an id, or one of them.
  void saved_letters(std::vector<Letter> letters);
  void saved_position(const std::vector<std::int64_t>& position);
  /// What was in flight between these times may be repeated.
  void upset(Moment from, Moment until) { upsets_.emplace_back(from, until); }

  /// A change that some sink still lacks, for people; empty if there is none.
  std::string missing(bool may_be_parked) const;

 private:
  using Place = std::pair<std::int64_t, std::int64_t>;

  Place place(const Change& change) const;
  std::string name(std::int64_t serial) const;
  /// Whether a message with the values of `sent` does for `wanted`. Where the database cannot tell
  /// how a commit ended, a flagging with the very same values may pass for the last one, if it
  /// `allows_doubt`.
  bool stands_for(std::int64_t sent, std::int64_t wanted, bool allows_doubt) const;
  /// Whether a commit of marks may have been left in doubt since then.
  bool has_doubts_since(Moment moment) const;
  bool is_excused(std::int64_t serial) const;
  bool is_settled(std::int64_t serial, std::size_t sink, bool may_be_parked = true) const;
  bool is_punctual(const Change& change) const;
  bool was_parked(std::int64_t row) const;
  /// Whether its row has been written since the transaction that read it began.
  bool has_changed_since(const Arrival& arrival) const;
  /// A retry may send what a poll sends too, if the row has changed without passing the position.
  bool may_be_retried_twice(const Arrival& arrival) const;
  bool is_same_message(const Arrival& first, const Arrival& second) const;

  void check_ids(const Arrival& earlier, const Arrival& arrival);
  void check_repeat(const Arrival& earlier, const Arrival& arrival);
  void check_order(const Arrival& arrival);
  void check_lateness(const Arrival& arrival);

  World& world_;
  const Scenario& scenario_;
  std::string violation_;
  std::vector<Change> changes_;
  std::vector<Arrival> arrivals_;
  std::vector<Letter> letters_;
  std::vector<std::int64_t> rows_ever_parked_;
  std::vector<std::pair<Moment, Moment>> upsets_;
  int marks_ = 0;
  /// When the starting point was saved.
  Moment started_at_ = never;
};

}  // namespace rowcall::simulation
