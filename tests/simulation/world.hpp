#pragma once

#include <fmt/core.h>

#include <bitset>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "simulation/scenario.hpp"
#include "simulation/scheduler.hpp"

namespace rowcall::simulation {

/// One run of rowcall.
struct Process : Host {
  int number = 0;
  /// It has been killed. Its threads still run until they have freed their memory, but nothing
  /// that they do reaches anything.
  bool is_dead = false;
  bool is_stopping = false;
  /// Another process has been given the source.
  bool is_deposed = false;
  /// It has been deposed, and its own clock says that its lease has run out.
  bool knows_it = false;
  std::function<void()> end_lease;
  /// When it last began a transaction that writes.
  Moment began_at{};
};

/// Something that a process calls.
struct Service {
  std::string name;
  Moment down_until{};
};

enum class Fault : std::uint8_t {
  crash,
  stop,
  freeze,
  takeover,
  database_error,
  state_error,
  sink_error,
  lost_answer,
  outage,
  count
};

/// How often each thing has happened, over all histories.
using Counts = std::map<std::string_view, std::int64_t>;

/// What the models of one history share: time, chance, faults and the trace.
class World {
 public:
  World(const Scenario& chosen, std::uint64_t seed, Counts& counts, bool traces);

  Moment now() const { return scheduler.now(); }
  /// While it lasts, the application writes and faults strike.
  bool is_stormy() const { return now() < calm_at_; }
  Moment calm_at() const { return calm_at_; }
  bool is_down(const Service& service) const { return now() < service.down_until; }

  /// Whether this fault strikes now.
  bool strikes(Fault fault);
  /// Begins an outage.
  void take_down(Service& service);
  /// A request or an answer is on its way. That takes time, in which anything may befall the
  /// process.
  void travel(Process& process);
  /// Waits for up to `most`, in such a way that the wait often ends amid a process's calls.
  void dawdle(Duration most);

  /// Carries a call to `service`, which does `work`, and its answer back. Throws Error if either is
  /// lost, which an answer is only if it `may_lose_answer`.
  void call(Process& process, Service& service, Fault error, bool may_lose_answer,
            const Deadline& deadline, const std::function<void()>& work);
  [[noreturn]] void lose_answer(const Service& service);
  void count(std::string_view what) { ++counts_[what]; }
  bool traces() const { return traces_; }
  template <typename... Values>
  void note(fmt::format_string<const Values&...> format, const Values&... values) {
    if (traces_) print(fmt::format(format, values...));
  }

  const Scenario& scenario;
  Dice dice;
  Scheduler scheduler;
  bool shares_state = false;
  /// The application writes many rows at once, and sinks take whole shipments.
  bool is_bulky = false;
  /// The most by which the clocks of two processes differ.
  Duration most_skew{};
  /// Told when a process is killed, frozen or deposed, or cannot learn how its commit ended.
  std::function<void(const Process&)> on_upset;
  /// How often a source has been made, and has looked up its table.
  int openings = 0;

 private:
  void print(std::string_view line) const;
  void befall(Process& process);
  /// Whether `service` turns a call away. It may go down for a while.
  bool refuses(Service& service, Fault error);

  Counts& counts_;
  bool traces_;
  Moment calm_at_;
  Duration longest_journey_;
  std::bitset<static_cast<std::size_t>(Fault::count)> faults_;
  std::int64_t rarity_;
};

}  // namespace rowcall::simulation
