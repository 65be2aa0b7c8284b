#include "simulation/application.hpp"

#include <algorithm>

namespace rowcall::simulation {

using namespace std::chrono_literals;

Application::Application(World& world, Tables& tables, Checker& checker)
    : world_(world),
      dice_(world.dice),
      tables_(tables),
      checker_(checker),
      longest_hold_(dice_.pick<Duration>({50ms, 400ms, 400ms, 3s})),
      stamps_beginning_(dice_.one_in(2)),
      dates_ahead_(world.scenario.kind == Scenario::Kind::times && dice_.one_in(5)),
      deletes_(world.scenario.kind == Scenario::Kind::events ||
               (world.scenario.is_table() && dice_.one_in(5))) {}

void Application::write() {
  while (world_.is_stormy()) {
    transact();
    world_.dawdle(world_.calm_at() / 2);
  }
}

void Application::transact() {
  Draft draft{tables_.begin(nullptr, false), world_.scheduler.tick()};
  if (dice_.one_in(4)) world_.dawdle(longest_hold_);
  for (auto rows = dice_.pick({1, 1, 2, 3}); rows > 0; --rows) {
    change_a_row(draft);
    if (dice_.one_in(2)) world_.dawdle(longest_hold_);
  }
  if (world_.is_bulky && !has_loaded_ && world_.now() > world_.calm_at() / 4) {
    has_loaded_ = true;
    // Enough for a source to mark ahead, or for what is watched to leave memory.
    for (int rows = world_.scenario.is_table() ? 30 : 200; rows > 0; --rows) change_a_row(draft);
  }
  if (dice_.one_in(8) || world_.now() >= draft.must_end_by) {
    world_.note("writer {} rolls back", draft.transaction.number);
    tables_.roll_back(draft.transaction);
    return;
  }
  world_.note("writer {} COMMITS", draft.transaction.number);
  tables_.commit(draft.transaction);
  const Moment committed_at = world_.scheduler.tick();
  for (const std::int64_t serial : draft.serials) {
    Change& change = checker_.change(serial);
    change.committed_at = committed_at;
    values_[change.row] = change.value;
    world_.count("committed changes");
  }
}

std::int64_t Application::draw_stamp(Draft& draft, Change& change) {
  const Scenario& scenario = world_.scenario;
  const Moment time = stamps_beginning_ ? draft.began_at : world_.scheduler.tick();
  const Moment stamp = time - time % scenario.tick;
  if (scenario.is_table() && !scenario.shows_writers) {
    draft.must_end_by =
        std::min(draft.must_end_by, stamp + scenario.late_window - world_.most_skew - 1ms);
  }
  change.is_ahead = dates_ahead_ && dice_.one_in(4);
  return (stamp + (change.is_ahead ? dice_.up_to(3s) : Duration{})).count();
}

void Application::change_a_row(Draft& draft) {
  const Scenario::Kind kind = world_.scenario.kind;
  Tables::Transaction& transaction = draft.transaction;
  tables_.catch_up();
  transaction.is_writing = true;
  draft.locked_at = std::min(draft.locked_at, world_.scheduler.tick());

  const bool is_new = last_id_ == 0 || draft.serials.size() > 3 ||
                      !dice_.one_in(world_.scenario.is_table() ? 4 : 2);
  const std::int64_t id = is_new ? ++last_id_ : 1 + dice_.below(last_id_);
  const std::optional<Cells> old = tables_.find(&transaction, TableName::items, id);
  // Only a queue's rows come back once they have gone.
  const bool returns = kind == Scenario::Kind::query && values_.contains(id);
  if ((!is_new && !old && !returns) || !tables_.lock(transaction, TableName::items, id)) return;

  Change change{.row = id, .deletes = old && deletes_ && dice_.one_in(3)};
  change.locked_at = draft.locked_at;
  change.stamp = draw_stamp(draft, change);
  const std::int64_t serial = checker_.add(change);
  Change& added = checker_.change(serial);
  added.value = returns && dice_.one_in(2) ? values_[id] : serial * 20 + dice_.below(20);
  const bool is_unbroken = old && (*old)[item::flag] == 1;
  added.spell = is_unbroken ? checker_.change((*old)[item::serial]).spell : serial;
  draft.serials.push_back(serial);
  world_.note("writer {} makes change {}: row {} {} value {}, stamp {}", transaction.number, serial,
              id, added.deletes ? "is deleted;" : "gets", added.value, added.stamp);

  Write& write = transaction.writes.emplace_back(TableName::items, id);
  if (!added.deletes) write.cells = Cells{id, added.stamp, added.value, serial, 1};
  if (kind != Scenario::Kind::events) return;
  const event::Verb verb = added.deletes ? event::remove : old ? event::update : event::create;
  tables_.lock(transaction, TableName::events, serial);
  transaction.writes.push_back({TableName::events, serial, Cells{serial, id, verb, 0}});
}

}  // namespace rowcall::simulation
