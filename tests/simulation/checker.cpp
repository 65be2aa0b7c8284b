// That nothing is lost: not skipped, and not saved, marked or parked before its time.

#include "simulation/checker.hpp"

#include <algorithm>

namespace rowcall::simulation {

using Kind = Scenario::Kind;

void Checker::fail(const std::string& violation) {
  if (!violation_.empty()) return;
  violation_ = violation;
  world_.note("VIOLATION: {}", violation);
}

std::int64_t Checker::add(Change change) {
  changes_.push_back(change);
  return std::ssize(changes_) - 1;
}

bool Checker::is_bad(std::int64_t serial, std::size_t sink) const {
  return has_bad_rows && changes_[serial].value % 4 == static_cast<std::int64_t>(sink);
}

Checker::Place Checker::place(const Change& change) const {
  if (!scenario_.has_stamps()) return {change.row, 0};
  return {change.stamp, scenario_.has_key ? change.row : 0};
}

std::string Checker::name(std::int64_t serial) const {
  return fmt::format("change {} (row {})", serial, changes_[serial].row);
}

bool Checker::stands_for(std::int64_t sent, std::int64_t wanted, bool allows_doubt) const {
  const Change& has = changes_[sent];
  const Change& needs = changes_[wanted];
  if (has.row != needs.row) return false;
  if (scenario_.kind == Kind::ids) return true;
  if (scenario_.kind != Kind::query) return sent >= wanted;
  const auto comes_between = [&](const Arrival& arrival) {
    const Change& other = changes_[arrival.subject.serial];
    return other.row == has.row && other.value != has.value && sent < arrival.subject.serial &&
           arrival.subject.serial < wanted && !arrival.is_stale;
  };
  return has.value == needs.value && std::ranges::none_of(arrivals_, comes_between) &&
         (has.spell == needs.spell || (allows_doubt && has_doubts_since(has.committed_at)));
}

bool Checker::has_doubts_since(Moment moment) const {
  return !scenario_.is_table() && !scenario_.tells_outcomes &&
         std::ranges::any_of(upsets_, [&](const auto& upset) { return upset.second >= moment; });
}

bool Checker::is_excused(std::int64_t serial) const {
  const Change& change = changes_[serial];
  if (change.committed_at == never || (change.deletes && scenario_.is_table())) return true;
  if (scenario_.filters_out(change.value)) return true;
  // A source sends a row's latest state. By its id, it sends the row as it finds it, and only once.
  for (std::int64_t other = 0; other < std::ssize(changes_); ++other) {
    const Change& each = changes_[other];
    if (each.row != change.row || each.committed_at == never) continue;
    const bool is_older = scenario_.starts_now && each.committed_at < started_at_;
    if (scenario_.kind == Kind::ids) {
      if (each.deletes || is_older || scenario_.filters_out(each.value)) return true;
    } else if (other == serial ? is_older
                               : other > serial && (each.deletes || scenario_.has_stamps())) {
      return true;
    }
  }
  return false;
}

bool Checker::is_settled(std::int64_t serial, std::size_t sink, bool may_be_parked) const {
  const auto delivers = [&](const Arrival& arrival) {
    // A doubt empties the ledger, but a retry or the next owner's poll may fill it again.
    const bool allows_doubt = scenario_.exactly_once[sink] || arrival.is_late ||
                              changes_[changes_[arrival.subject.serial].spell].has_stale_mark;
    return arrival.sink == sink && stands_for(arrival.subject.serial, serial, allows_doubt);
  };
  const auto parks = [&](const Letter& letter) {
    return letter.sink.value_or(sink) == sink && stands_for(letter.subject.serial, serial, true);
  };
  return std::ranges::any_of(arrivals_, delivers) ||
         (may_be_parked && std::ranges::any_of(letters_, parks)) || is_excused(serial);
}

void Checker::marked(std::int64_t serial, const Process& marker) {
  world_.note("change {} (row {}) is marked", serial, changes_[serial].row);
  world_.count("marks");
  ++marks_;
  changes_[changes_[serial].spell].has_stale_mark = marker.is_deposed;
  for (std::size_t sink = 0; sink < scenario_.exactly_once.size(); ++sink) {
    // A failed event stands for all that have merged into it, even once it has been set back.
    const bool is_merged = scenario_.kind == Kind::events && was_parked(changes_[serial].row);
    if (!is_settled(serial, sink) && !is_merged)
      fail(fmt::format("Marked unsent: sink {} lacks {}.", sink, name(serial)));
  }
}

bool Checker::was_parked(std::int64_t row) const {
  return std::ranges::count(rows_ever_parked_, row) > 0;
}

void Checker::saved_letters(std::vector<Letter> letters) {
  for (const Letter& letter : letters) {
    const auto is_same = [&](const Letter& old) {
      return old.subject == letter.subject && old.sink == letter.sink;
    };
    if (std::ranges::any_of(letters_, is_same)) continue;
    const std::int64_t serial = letter.subject.serial;
    world_.note("{} is parked", name(serial));
    world_.count("parked rows");
    // An event that is retried after its object's Delete has gone through finds no row.
    const bool is_missing =
        scenario_.kind == Kind::events && was_parked(changes_[serial].row) && is_excused(serial);
    rows_ever_parked_.push_back(changes_[serial].row);
    const bool is_rejected = letter.sink && is_bad(serial, *letter.sink);
    if ((!is_rejected && !is_missing) || scenario_.stops_at_bad_row)
      fail(fmt::format("Parked for no reason: {}.", name(serial)));
  }
  letters_ = std::move(letters);
}

bool Checker::is_punctual(const Change& change) const {
  return std::ranges::none_of(changes_, [&](const Change& other) {
    return other.committed_at < change.committed_at && place(other) >= place(change);
  });
}

void Checker::saved_position(const std::vector<std::int64_t>& position) {
  started_at_ = std::min(started_at_, world_.scheduler.tick());
  if (position.empty()) return;
  const Place reached{position.front(), position.size() > 1 ? position.back() : 0};
  for (std::int64_t serial = 0; serial < std::ssize(changes_); ++serial) {
    // Any other may be among the rows that are watched for.
    const Change& change = changes_[serial];
    if (place(change) > reached || !is_punctual(change)) continue;
    if (scenario_.starts_now && change.locked_at < started_at_) continue;
    for (std::size_t sink = 0; sink < scenario_.exactly_once.size(); ++sink) {
      if (!is_settled(serial, sink))
        fail(fmt::format("Saved early: sink {} lacks {}.", sink, name(serial)));
    }
  }
}

std::string Checker::missing(bool may_be_parked) const {
  for (std::int64_t serial = 0; serial < std::ssize(changes_); ++serial) {
    const auto replaces = [&](const Change& later) {
      return later.row == changes_[serial].row && later.committed_at != never;
    };
    // Those that were marked have been checked.
    if (scenario_.kind == Kind::query &&
        std::any_of(changes_.begin() + serial + 1, changes_.end(), replaces)) {
      continue;
    }
    for (std::size_t sink = 0; sink < scenario_.exactly_once.size(); ++sink) {
      if (!is_settled(serial, sink, may_be_parked))
        return fmt::format("sink {} lacks {}", sink, name(serial));
    }
  }
  return {};
}

}  // namespace rowcall::simulation
