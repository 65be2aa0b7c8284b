// That messages come as they should: in order, under the right ids, and not twice without cause.

#include <algorithm>

#include "simulation/checker.hpp"

namespace rowcall::simulation {

std::size_t Checker::arrived(Arrival arrival) {
  arrival.at = world_.scheduler.tick();
  arrival.read_at = arrival.sender->began_at;
  arrival.is_stale = arrival.sender->is_deposed;
  arrival.opening = world_.openings;
  const std::int64_t serial = arrival.subject.serial;
  world_.note("sink {} GETS change {} (row {}) from process {} under the id {:04x}{}", arrival.sink,
              serial, changes_[serial].row, arrival.sender->number, arrival.id.low & 0xFFFFU,
              arrival.is_late ? ", late" : "");
  world_.count(arrival.is_late ? "late messages" : "messages in order");
  if (changes_[serial].committed_at == never)
    fail(fmt::format("Never committed: {}.", name(serial)));
  if (scenario_.filters_out(changes_[serial].value))
    fail(fmt::format("Not filtered out: {}.", name(serial)));

  const Arrival* last_copy = nullptr;
  for (const Arrival& earlier : arrivals_) {
    if (earlier.sink != arrival.sink) continue;
    if (!scenario_.per_poll) check_ids(earlier, arrival);
    if (is_same_message(earlier, arrival)) last_copy = &earlier;
  }
  if (last_copy != nullptr) {
    check_repeat(*last_copy, arrival);
  } else if (!arrival.is_stale) {
    arrival.is_late ? check_lateness(arrival) : check_order(arrival);
  }
  arrivals_.push_back(arrival);
  return arrivals_.size() - 1;
}

bool Checker::is_same_message(const Arrival& first, const Arrival& second) const {
  const std::int64_t row = changes_[first.subject.serial].row;
  if (scenario_.kind == Scenario::Kind::ids) return row == changes_[second.subject.serial].row;
  if (scenario_.kind == Scenario::Kind::events && was_parked(row) && has_changed_since(first))
    return false;
  return first.subject == second.subject && !may_be_retried_twice(second);
}

bool Checker::has_changed_since(const Arrival& arrival) const {
  return std::ranges::any_of(changes_, [&](const Change& other) {
    return other.row == changes_[arrival.subject.serial].row && other.committed_at != never &&
           other.committed_at > arrival.read_at;
  });
}

bool Checker::may_be_retried_twice(const Arrival& arrival) const {
  if (!scenario_.has_stamps() || !scenario_.has_key || !arrival.is_late) return false;
  const Change& change = changes_[arrival.subject.serial];
  const auto precedes = [&](const Change& other) {
    return other.row == change.row && other.committed_at < change.committed_at;
  };
  return was_parked(change.row) && !is_punctual(change) && std::ranges::any_of(changes_, precedes);
}

void Checker::check_ids(const Arrival& earlier, const Arrival& arrival) {
  const std::int64_t serial = arrival.subject.serial;
  const Change& change = changes_[serial];
  if (earlier.id == arrival.id) {
    // A dead letter keeps its id, whatever has become of its row.
    const bool is_retry = scenario_.is_table() && scenario_.has_key && was_parked(change.row) &&
                          change.row == changes_[earlier.subject.serial].row;
    const bool is_flagged_alike = scenario_.kind == Scenario::Kind::query &&
                                  stands_for(std::min(earlier.subject.serial, serial),
                                             std::max(earlier.subject.serial, serial), true);
    if (earlier.subject != arrival.subject && !is_retry && !is_flagged_alike) {
      fail(fmt::format("One id for two changes: {} and {}.", name(earlier.subject.serial),
                       name(serial)));
    }
    return;
  }
  if (earlier.subject != arrival.subject || may_be_retried_twice(arrival)) return;
  // A former owner does not know the numbers and the dead letters that have come since.
  if ((earlier.is_stale || arrival.is_stale) &&
      (scenario_.kind == Scenario::Kind::query || was_parked(change.row)))
    return;
  if (scenario_.kind == Scenario::Kind::events) {
    // It stands for other events too once one has merged into it, and a retry raises it anew.
    if (was_parked(change.row) || has_changed_since(earlier) || has_changed_since(arrival)) return;
  }
  // A row that changes within one tick has an id that counts the versions which were seen.
  const auto shares_place = [&](const Change& other) {
    return &other != &change && other.row == change.row && other.stamp == change.stamp;
  };
  if (scenario_.has_stamps() && std::ranges::any_of(changes_, shares_place)) return;
  fail(fmt::format("Two ids for one change: {}.", name(serial)));
}

void Checker::check_repeat(const Arrival& earlier, const Arrival& arrival) {
  world_.count("repeats");
  const std::string what = name(arrival.subject.serial);
  if (scenario_.exactly_once[arrival.sink]) {
    fail(fmt::format("Not exactly once: sink {} has {} twice.", arrival.sink, what));
    return;
  }
  if (earlier.confirmed_at == never || earlier.is_stale || arrival.is_stale) return;
  // A retried event goes to every sink, and any event goes again once its object has changed.
  const std::int64_t row = changes_[arrival.subject.serial].row;
  if (scenario_.kind == Scenario::Kind::events && (was_parked(row) || earlier.id != arrival.id))
    return;
  // A retry that was broken off may be repeated whole once a poll has come between.
  if (was_parked(row) && earlier.is_late && earlier.opening != arrival.opening) return;
  // By its id, a row that has changed is a new message.
  if (earlier.subject != arrival.subject) return;
  // A poll that is read again may hold other rows too, and is then another message.
  if (has_doubts_since(earlier.at) || (scenario_.per_poll && earlier.id != arrival.id)) return;
  constexpr Duration longest_flight = std::chrono::milliseconds(1500);
  const auto caught_it_in_flight = [&](const auto& upset) {
    return upset.first <= earlier.confirmed_at + longest_flight && upset.second >= earlier.at;
  };
  if (std::ranges::none_of(upsets_, caught_it_in_flight))
    fail(fmt::format("Repeated without cause: sink {} has {} twice.", arrival.sink, what));
}

void Checker::check_order(const Arrival& arrival) {
  const Change& change = changes_[arrival.subject.serial];
  if (change.is_ahead) return;
  for (const Arrival& earlier : arrivals_) {
    const Change& before = changes_[earlier.subject.serial];
    if (earlier.sink != arrival.sink || earlier.is_stale || earlier.is_late || before.is_ahead)
      continue;
    if (scenario_.is_table()) {
      // Rows in flight are read again, with those among them that were rejected or not yet there.
      const bool is_reread = earlier.opening != arrival.opening &&
                             (!is_punctual(change) || is_bad(arrival.subject.serial, arrival.sink));
      if (place(before) <= place(change) || is_reread) continue;
    } else if (before.row != change.row || earlier.subject.serial <= arrival.subject.serial) {
      continue;
    }
    fail(fmt::format("Out of order, and not flagged: {} after {}.", name(arrival.subject.serial),
                     name(earlier.subject.serial)));
  }
}

void Checker::check_lateness(const Arrival& arrival) {
  const auto is_its_first = [&](const Change& each) {
    return each.row == changes_[arrival.subject.serial].row && each.committed_at != never;
  };
  const Change& change = scenario_.kind == Scenario::Kind::ids
                             ? *std::ranges::find_if(changes_, is_its_first)
                             : changes_[arrival.subject.serial];
  if (was_parked(change.row)) return;
  if (scenario_.is_table()) {
    if (scenario_.starts_now && change.locked_at < started_at_) return;
    // The writer can be waited for only from when it is seen, and only for so long.
    const bool is_waited_for =
        scenario_.shows_writers &&
        change.committed_at - change.locked_at + world_.most_skew < scenario_.order_wait;
    const auto overtakes = [&](const Change& other) {
      return place(other).first >= place(change).first && &other != &change &&
             other.committed_at < (is_waited_for ? change.locked_at : change.committed_at);
    };
    if (std::ranges::any_of(changes_, overtakes)) return;
  }
  fail(fmt::format("Not waited for: {} is late.", name(arrival.subject.serial)));
}

}  // namespace rowcall::simulation
