#include "simulation/instance.hpp"

#include <algorithm>
#include <array>

#include "engine/control/runner.hpp"
#include "engine/settings/setup.hpp"
#include "simulation/driver.hpp"
#include "source/events/events_source.hpp"
#include "source/query/query_source.hpp"
#include "source/table/table_source.hpp"

namespace rowcall::simulation {
namespace {

using namespace std::chrono_literals;

/// Each process puts its own sinks in the place of these, which are never made.
const engine::Parts& parts() {
  static const engine::Parts parts{
      .drivers = {model_driver()},
      .sinks = {{.setting = {.name = "model", .kind = Setting::Kind::group},
                 .make = [](const Settings&) { return std::unique_ptr<sink::Sink>(); }}},
      .sources = {source::table_kind(), source::query_kind(), source::events_kind()}};
  return parts;
}

/// A plan of its own, with a pool of its own. Histories in a row share their configuration.
std::shared_ptr<engine::Plan> new_plan(const std::string& yaml) {
  const Scheduler::Undisturbed undisturbed;
  static std::optional<engine::Setup> setup;
  if (!setup || setup->file_text() != yaml) setup = engine::Setup::parse(yaml, "/model", parts());
  std::shared_ptr<engine::Plan> plan = setup->spare_plan(source_name);
  plan->database =
      std::make_shared<db::Database>(setup->settings()["databases"]["shop"], "", parts().drivers);
  return plan;
}

}  // namespace

Instance::Instance(World& world, Checker& checker, Archive& archive, std::span<Receiver> receivers,
                   int number)
    : world_(world),
      checker_(checker),
      archive_(archive),
      receivers_(receivers),
      process_{{.skew = world.dice.up_to(world.most_skew)}, number},
      store_(archive.lease_to(process_)),
      thread_(world.scheduler.start(process_, [this] { live(); })) {}

void Instance::stop() {
  process_.is_stopping = true;
  world_.scheduler.raise(&process_);
  if (thread_ != nullptr) world_.scheduler.join(std::exchange(thread_, nullptr));
}

void Instance::ask_for_retry() {
  must_retry_ = true;
  world_.scheduler.raise(&must_retry_);
}

std::string Instance::problem() const {
  return runner_ == nullptr ? "It is not running." : runner_->status().health.problem();
}

void Instance::live() {
  world_.note("process {} starts", process_.number);
  const auto is_over = [&] { return process_.is_dead || process_.is_stopping; };
  const std::shared_ptr<engine::Plan> plan = new_plan(world_.scenario.yaml);
  for (Receiver& receiver : receivers_)
    plan->sinks[receiver.number].sink = make_sink(world_, checker_, receiver, process_);
  engine::Workers workers;
  std::optional<engine::Runner> runner;
  while (!runner && !is_over()) {
    try {
      runner.emplace(plan, *store_, workers);
    } catch (const Error&) {
      world_.scheduler.sleep(200ms);
    }
  }
  if (!runner) return;
  runner_ = &*runner;
  runner->follow_schedule();
  const std::array helpers{world_.scheduler.start(process_, [&] { obey(*runner); }),
                           world_.scheduler.start(process_, [&] { watch_status(*runner); })};
  while (!is_over()) world_.scheduler.wait(&process_);
  runner_ = nullptr;
  runner->request_stop();
  world_.scheduler.raise(&must_retry_);
  for (Scheduler::Thread* helper : helpers) world_.scheduler.join(helper);
  runner->await_stop();
  world_.note("process {} has ended", process_.number);
}

void Instance::obey(engine::Runner& runner) {
  const bool meddles = world_.dice.one_in(3) || checker_.has_bad_rows;
  while (runner_ != nullptr) {
    const bool is_idle = !meddles || !world_.is_stormy();
    if (!must_retry_)
      world_.scheduler.wait(&must_retry_, is_idle ? never : world_.now() + world_.dice.up_to(1s));
    if (runner_ == nullptr) break;
    const auto command = std::exchange(must_retry_, false) ? 0 : world_.dice.below(3);
    world_.note("the operator asks process {} to {}", process_.number,
                std::array{"retry", "poll", "switch on"}.at(command));
    world_.count("commands");
    is_obeying_ = true;
    try {
      std::int64_t tried = 0;
      if (command == 0) runner.retry([](const auto& /*letter*/) { return true; }, tried);
      if (command == 1) runner.poll_now();
      if (command == 2) runner.switch_to(true);
    } catch (const Error& error) {
      world_.note("the command fails: {}", error.what());
    }
    is_obeying_ = false;
    named_outage_ends_ = {};
  }
}

/// While a sink is down, a source that has said so must go on saying that something is wrong. Once
/// rows are marked, or a bad row has cut a poll short, a new poll begins, which has yet to try the
/// sink.
void Instance::watch_status(engine::Runner& runner) {
  std::string last;
  int marks = 0;
  const bool meets_bad_rows = world_.scenario.stops_at_bad_row && checker_.has_bad_rows;
  while (runner_ != nullptr && (world_.is_stormy() || world_.now() < named_outage_ends_)) {
    world_.scheduler.sleep(70ms);
    const std::string problem = runner.status().health.problem();
    if (runner_ == nullptr || process_.is_dead) break;
    if (std::exchange(last, problem) != problem)
      world_.note("the status of process {} is: {}", process_.number, problem);
    if (problem.starts_with("Internal error") ||
        (problem.starts_with("The state changed") && !process_.is_deposed)) {
      checker_.fail("Status untrue: " + problem);
    }
    if (world_.now() < named_outage_ends_ && !is_obeying_ && problem.empty() &&
        marks == checker_.marks() && !meets_bad_rows && !process_.is_deposed &&
        !checker_.missing(true).empty()) {
      checker_.fail("Status untrue: it says that all is well while a sink is still down.");
    }
    for (const Receiver& receiver : receivers_) {
      const Service& sink = receiver.service;
      if (!world_.is_down(sink) || !problem.ends_with(sink.name + " is down.")) continue;
      if (std::exchange(named_outage_ends_, sink.down_until) != sink.down_until)
        marks = checker_.marks();
    }
  }
}

}  // namespace rowcall::simulation
