#include "simulation/world.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"

namespace rowcall::simulation {

using namespace std::chrono_literals;

World::World(const Scenario& chosen, std::uint64_t seed, Counts& counts, bool traces)
    : scenario(chosen),
      dice(seed),
      scheduler(dice),
      counts_(counts),
      traces_(traces),
      calm_at_(dice.pick<Duration>({1s, 1s, 2s, 4s})),
      longest_journey_(dice.pick<Duration>({2ms, 10ms, 30ms})),
      rarity_(dice.pick({20, 40, 100})) {
  shares_state = dice.one_in(3);
  // Marks that ran ahead of the sinks do harm only where some are committed after a failure.
  is_bulky = scenario.takes_all && dice.one_in(scenario.marks_in_part ? 3 : 20);
  if (dice.one_in(4)) most_skew = 200ms;
  // Each history has only some kinds of fault, since one kind excuses what another must not cause.
  for (std::size_t fault = 0; fault < faults_.size(); ++fault) faults_[fault] = dice.one_in(3);
}

bool World::strikes(Fault fault) {
  static constexpr std::array<std::string_view, static_cast<std::size_t>(Fault::count)> names{
      "crashes",      "clean stops", "freezes",      "takeovers", "database errors",
      "state errors", "sink errors", "lost answers", "outages"};
  const auto kind = static_cast<std::size_t>(fault);
  // A process is at risk on every journey, and a call of one kind is rarer.
  const std::int64_t rarity = fault <= Fault::takeover ? 2 * rarity_ : rarity_ / 4;
  if (!faults_[kind] || !is_stormy() || !dice.one_in(fault == Fault::outage ? rarity_ : rarity))
    return false;
  count(names.at(kind));
  return true;
}

void World::befall(Process& process) {
  const auto freeze = [&] {
    process.frozen_until = now() + dice.up_to(dice.pick<Duration>({300ms, 3s, 10s}));
    note("process {} is frozen for {}", process.number,
         duration_text(process.frozen_until - now()));
  };
  if (strikes(Fault::crash)) {
    note("process {} CRASHES", process.number);
    process.is_dead = true;
  } else if (strikes(Fault::freeze)) {
    freeze();
  } else if (shares_state && !process.is_deposed && strikes(Fault::takeover)) {
    note("process {} LOSES ITS LEASE", process.number);
    process.is_deposed = true;
    process.knows_it = dice.one_in(2);
    if (process.knows_it) process.end_lease();
    if (!dice.one_in(3)) freeze();
  } else {
    if (process.is_stopping || !strikes(Fault::stop)) return;
    note("process {} is told to STOP", process.number);
    process.is_stopping = true;
    scheduler.raise(&process);
    return;
  }
  on_upset(process);
  scheduler.raise(&process);
}

void World::travel(Process& process) {
  if (!process.is_dead) {
    scheduler.raise(this);
    befall(process);
  }
  scheduler.sleep(dice.up_to(longest_journey_));
}

void World::dawdle(Duration most) {
  const Moment limit = now() + dice.up_to(most);
  if (dice.one_in(2)) {
    scheduler.wait(nullptr, limit);
    return;
  }
  for (auto journeys = 1 + dice.below(8); journeys > 0 && scheduler.wait(this, limit);) --journeys;
}

void World::take_down(Service& service) {
  service.down_until = now() + dice.up_to(dice.pick<Duration>({500ms, 4s}));
  note("{} is DOWN for {}", service.name, duration_text(service.down_until - now()));
}

bool World::refuses(Service& service, Fault error) {
  if (!is_down(service) && strikes(Fault::outage)) take_down(service);
  if (!is_down(service) && !strikes(error)) return false;
  note("{} refuses a call", service.name);
  return true;
}

void World::call(Process& process, Service& service, Fault error, bool may_lose_answer,
                 const Deadline& deadline, const std::function<void()>& work) {
  const auto require_life = [&] {
    if (process.is_dead) throw Error(ErrorKind::cancelled, "The process is dead.");
  };
  travel(process);
  require_life();
  deadline.check(service.name);
  if (refuses(service, error))
    throw Error(ErrorKind::transient,
                service.name + (is_down(service) ? " is down." : " is busy."));
  work();
  travel(process);
  require_life();
  if (!may_lose_answer) return;
  deadline.check(service.name);
  if (strikes(Fault::lost_answer)) lose_answer(service);
}

void World::lose_answer(const Service& service) {
  note("the answer of {} is LOST", service.name);
  throw Error(ErrorKind::transient, "The connection to " + service.name + " was lost.");
}

void World::print(std::string_view line) const {
  fmt::print("{:11.6f}  {}\n", std::chrono::duration<double>(now()).count(), line);
}

}  // namespace rowcall::simulation
