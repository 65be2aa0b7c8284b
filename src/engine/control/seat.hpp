#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "engine/control/crew.hpp"
#include "state/shared/member.hpp"

namespace rowcall::engine {

/// Keeps this process's leases in a shared state in line with its share of the sources. One thread
/// at a time, but for `id` and `holds_lease`.
class Seat {
 public:
  struct Wish {
    /// Whether it takes a share.
    bool running = false;
    /// Otherwise, what its commands need.
    std::set<std::string> asked;
    /// The sources that have a runner, and so cannot be given up yet.
    std::set<std::string> in_use;
  };

  Seat(std::shared_ptr<state::SharedDatabase> database, state::Member::Listeners listeners)
      : database_(std::move(database)), listeners_(std::move(listeners)) {}

  /// Joins if need be, gives up and claims. Gives the sources that should run here. Throws Error.
  Holdings settle(const Setup& setup, const Wish& wish);
  /// Frees every source. Nothing of them may be running.
  void leave();

  /// Its id in the roster, or 0.
  std::int64_t id() const { return id_; }
  bool holds_lease() const;

 private:
  struct Held {
    std::shared_ptr<state::Tenure> tenure;
    std::shared_ptr<state::Store> store;
  };

  /// Publishes the offer if it has changed, and gives a roster that has it.
  state::Roster announce(const Setup& setup, bool running);
  void note_renamings(const state::Roster& roster, state::Offer& offer);
  void drop_lost(const state::Roster& roster);
  void exchange(const state::Roster& roster, const std::set<std::string>& wanted,
                const std::set<std::string>& in_use);

  std::shared_ptr<state::SharedDatabase> database_;
  state::Member::Listeners listeners_;
  std::optional<state::Member> member_;
  std::atomic<std::int64_t> id_ = 0;
  mutable std::mutex term_mutex_;
  /// The latest member's.
  std::shared_ptr<const state::Term> term_;
  std::map<std::string, Held> held_;
  /// Every `renamed_from` that it has seen in the roster. Missing before its first look.
  std::optional<std::set<std::string>> former_names_;
  /// Its sources that another instance has renamed since it started. They would start afresh here.
  std::set<std::string> outlived_;
};

}  // namespace rowcall::engine
