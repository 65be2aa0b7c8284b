#include "simulation/scenario.hpp"

#include <fmt/core.h>

namespace rowcall::simulation {
namespace {

using namespace std::chrono_literals;
using Kind = Scenario::Kind;

std::string draw_table(Scenario& scenario, Dice& dice) {
  scenario.shows_writers = !dice.one_in(3);
  scenario.has_key = !scenario.has_stamps() || !dice.one_in(6);
  scenario.starts_now = dice.one_in(4);
  scenario.order_wait = dice.pick<Duration>({0s, 300ms, 30s, forever});
  if (scenario.has_stamps()) scenario.tick = dice.pick<Duration>({1us, 100ms, 500ms});
  const bool needs_window = !scenario.shows_writers || scenario.has_stamps();
  scenario.late_window = dice.pick<Duration>({needs_window ? 1s : 0s, 2s, 5min});
  return fmt::format(
      "    table: {{name: {}, watermark: {}, start: {}, order_wait: {}, late_window: {}}}\n",
      scenario.kind == Kind::times ? "timed_items" : "items",
      scenario.has_stamps() ? "stamp" : "id", scenario.starts_now ? "now" : "beginning",
      duration_text(scenario.order_wait), duration_text(scenario.late_window));
}

/// `serial` tells the checker which flagging a message stands for. The source must not tell them
/// apart by it, and leaves it out of its hashes for the call of random().
std::string draw_query(Dice& dice, bool& may_limit_rows) {
  may_limit_rows = !dice.one_in(6);
  const char* mark = !may_limit_rows
                         ? "after_poll: UPDATE items SET flag = 0 WHERE flag = 1"
                         : dice.pick({"after_row: UPDATE items SET flag = 0 WHERE id = :id",
                                      "after_row: DELETE FROM items WHERE id = :id",
                                      "after_poll: UPDATE items SET flag = 0 WHERE id IN (:id)"});
  const char* tail = !may_limit_rows ? ""
                                     : dice.pick({"", "", " LIMIT 2", " FOR UPDATE SKIP LOCKED",
                                                  " LIMIT 3 FOR UPDATE SKIP LOCKED"});
  const char* gate =
      dice.one_in(5) ? "      available: SELECT count(*) FROM items WHERE flag = 1\n" : "";
  return fmt::format(
      "    drain: {}\n    query:\n{}      poll: SELECT id, value, serial + 0 * random() AS serial "
      "FROM items WHERE flag = 1 ORDER BY id{}\n      {}\n      timeout: 2s\n",
      dice.one_in(2), gate, tail, mark);
}

std::string draw_events(Dice& dice) {
  return fmt::format(R"(    events:
      table: events
      verbs: {{create: '1', update: '2', delete: '3'}}
      objects: {{Item: {{table: items}}}}
      timeout: 2s
      after: {}
)",
                     dice.pick({"delete", "mark"}));
}

}  // namespace

Scenario Scenario::draw(Dice& dice) {
  Scenario scenario{.kind = dice.pick({Kind::ids, Kind::ids, Kind::times, Kind::times, Kind::ticks,
                                       Kind::query, Kind::query, Kind::events})};
  scenario.exactly_once.push_back(dice.one_in(3));
  if (dice.one_in(3)) scenario.exactly_once.push_back(dice.one_in(3));
  scenario.filters = scenario.kind != Kind::events && dice.one_in(10);
  scenario.stops_at_bad_row = dice.one_in(10);
  scenario.per_poll = dice.one_in(10);
  scenario.tells_outcomes = !dice.one_in(3);

  bool may_limit_rows = true;
  std::string source = scenario.is_table()            ? draw_table(scenario, dice)
                       : scenario.kind == Kind::query ? draw_query(dice, may_limit_rows)
                                                      : draw_events(dice);
  if (may_limit_rows && dice.one_in(2))
    source += fmt::format("    rows_per_poll: {}\n", 1 + dice.below(3));
  scenario.takes_all = source.find("rows_per_poll") == std::string::npos &&
                       source.find("LIMIT") == std::string::npos;
  scenario.marks_in_part =
      scenario.kind == Kind::events || source.find("SKIP LOCKED") != std::string::npos;
  if (scenario.filters) source += "    flow: [{filter: row.value % 5 ~= 0}]\n";
  if (scenario.per_poll) source += "    message: {per: poll}\n";
  // Failed events that are set back together would make a run that pauses the source.
  if (scenario.kind == Kind::events) source += "    pause_after: 1000\n";
  if (scenario.stops_at_bad_row) source += "    on_error: stop\n";
  scenario.yaml = fmt::format(R"(databases: {{shop: {{url: "model:"}}}}
sinks: {{a: {{model: {{}}}}, b: {{model: {{}}}}}}
sources:
  items:
    database: shop
    every: {}
    to: [{}]
{})",
                              dice.pick({"200ms", "500ms", "1s"}),
                              scenario.exactly_once.size() == 1 ? "a" : "a, b", source);
  return scenario;
}

}  // namespace rowcall::simulation
