#include "simulation/history.hpp"

#include <algorithm>
#include <list>

#include "simulation/application.hpp"
#include "simulation/driver.hpp"
#include "simulation/instance.hpp"

namespace rowcall::simulation {
namespace {

using namespace std::chrono_literals;

class History {
 public:
  History(const Scenario& scenario, std::uint64_t seed, Counts& counts, bool traces)
      : world_(scenario, seed, counts, traces) {
    serve(world_, tables_);
    checker_.has_bad_rows = !scenario.per_poll && world_.dice.one_in(4);
    for (std::size_t sink = 0; sink < scenario.exactly_once.size(); ++sink) {
      receivers_.push_back(
          {.number = sink,
           .service = {fmt::format("sink {}", sink)},
           .is_patient = world_.dice.one_in(2),
           .largest_shipment =
               world_.is_bulky ? SIZE_MAX : world_.dice.pick<std::size_t>({1, 2, SIZE_MAX})});
    }
    if (checker_.has_bad_rows && (scenario.stops_at_bad_row || !world_.dice.one_in(3))) {
      const Moment mended_at = world_.dice.up_to(world_.calm_at());
      for (Receiver& receiver : receivers_) receiver.mended_at = mended_at;
    }
    world_.on_upset = [this](const Process& process) {
      checker_.upset(world_.now(), std::max(world_.now(), process.frozen_until));
      if (process.is_dead) tables_.orphan(process);
    };
    tables_.on_mark = std::bind_front(&History::note_mark, this);
  }

  Verdict run() {
    Scheduler& scheduler = world_.scheduler;
    std::vector<Scheduler::Thread*> writers;
    for (auto left = 1 + world_.dice.below(3); left > 0; --left)
      writers.push_back(scheduler.start(scheduler.host(), [this] { application_.write(); }));
    world_.dawdle(300ms);
    weather_the_storm();
    for (Scheduler::Thread* writer : writers) scheduler.join(writer);
    for (Instance& instance : instances_) {
      if (&instance != &instances_.back()) instance.stop();
    }
    see_all_arrive();
    instances_.back().stop();
    if (world_.dice.one_in(8) && checker_.violation().empty()) {
      // Whatever a restart would repeat, it repeats in its first poll.
      launch();
      scheduler.sleep(600ms);
      instances_.back().stop();
    }
    return {checker_.violation(), world_.now().count() ^ world_.dice.below(INT64_MAX)};
  }

 private:
  void note_mark(const Process& marker, const Write& write, const Cells& before) {
    if (write.table == TableName::items) {
      checker_.marked(before[item::serial], marker);
    } else if (before[event::status] == 0 && (!write.cells || *write.cells != before)) {
      checker_.marked(write.key, marker);
    }
  }

  Instance& launch() {
    return instances_.emplace_back(world_, checker_, archive_, receivers_,
                                   static_cast<int>(instances_.size()));
  }

  /// Starts a process whenever the last one has ended or lost the source. One is left running.
  void weather_the_storm() {
    for (;;) {
      Instance& instance = launch();
      Process& process = instance.process();
      const auto is_over = [&] {
        return process.is_dead || process.is_stopping || process.is_deposed;
      };
      while (!is_over() && world_.is_stormy()) world_.scheduler.wait(&process, world_.calm_at());
      if (!is_over()) return;
      // A process may crash or lose its lease while it stops.
      if (!process.is_dead && !process.is_deposed) instance.stop();
      if (process.is_deposed) continue;
      if (process.is_dead && may_lose_state()) {
        world_.note("the state is LOST");
        world_.count("lost states");
        archive_.wipe();
      }
      world_.scheduler.sleep(world_.dice.up_to(world_.dice.pick<Duration>({50ms, 500ms, 3s})));
    }
  }

  /// Only where every sink can say how far it has got.
  bool may_lose_state() {
    const Scenario& scenario = world_.scenario;
    return scenario.is_table() && !scenario.starts_now && !checker_.has_bad_rows &&
           !world_.shares_state && std::ranges::count(scenario.exactly_once, false) == 0 &&
           world_.dice.one_in(3);
  }

  void see_all_arrive() {
    const bool mends = receivers_.front().mended_at != never;
    // A dead letter may be left whose retry has gone through, also by the first of these.
    for (int retries = mends ? 2 : 0; retries > 0; --retries) {
      instances_.back().ask_for_retry();
      world_.scheduler.sleep(500ms);
    }
    // Longer than any pause between two looks for late rows.
    const Moment limit = world_.now() + 2min;
    for (Duration pause = 100ms; checker_.violation().empty(); pause += pause / 4) {
      std::string lack = checker_.missing(!mends);
      if (lack.empty() && has_unmarked()) lack = "a row is still unmarked";
      if (lack.empty()) return;
      if (world_.now() > limit)
        checker_.fail(fmt::format("Skipped: {}. {}", lack, instances_.back().problem()));
      if (mends && checker_.missing(true).empty()) instances_.back().ask_for_retry();
      world_.scheduler.sleep(pause);
    }
  }

  bool has_unmarked() const {
    if (world_.scenario.is_table()) return false;
    const bool has_events = world_.scenario.kind == Scenario::Kind::events;
    std::vector<Cells> rows;
    tables_.read(nullptr, has_events ? TableName::events : TableName::items, false, rows);
    return std::ranges::any_of(rows, [&](const Cells& row) {
      return has_events ? row[event::status] == 0 : row[item::flag] == 1;
    });
  }

  World world_;
  Checker checker_{world_};
  Tables tables_{world_};
  Archive archive_{world_, checker_};
  Application application_{world_, tables_, checker_};
  std::vector<Receiver> receivers_;
  std::list<Instance> instances_;
};

}  // namespace

Verdict run_history(std::uint64_t seed, Counts& counts, bool traces) {
  // Reading a configuration takes about as long as a history, so several share one.
  constexpr std::uint64_t histories_per_scenario = 8;
  Dice dice(~(seed / histories_per_scenario));
  const Scenario scenario = Scenario::draw(dice);
  if (traces) {
    fmt::print("{}\nExactly-once: {}, {}. Writers are {}.\n\n", scenario.yaml,
               scenario.exactly_once.front(), scenario.exactly_once.back(),
               scenario.shows_writers ? "visible" : "hidden");
  }
  return History(scenario, seed, counts, traces).run();
}

}  // namespace rowcall::simulation
