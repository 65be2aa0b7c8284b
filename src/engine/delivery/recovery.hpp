#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/delivery/checkpoint.hpp"
#include "engine/plan.hpp"

namespace rowcall::engine {

/// An exactly-once sink that has just been claimed, and what it holds.
struct Witness {
  /// Fences whoever has had the sink for this source, under its old name too if it was renamed.
  /// Throws Error.
  static Witness summon(const Plan& plan, const NamedSink& sink, const Account& account,
                        const Deadline& stop);

  /// Commits `next`, and gives up the old name. Throws Error.
  void commit(const Checkpoint& next, const Deadline& stop) const;

  NamedSink sink;
  std::unique_ptr<sink::Claim> claim;
  std::unique_ptr<sink::Claim> old_claim;
  std::optional<Checkpoint> checkpoint;
};

/// Compares what the sinks hold with what the state knows of them, and brings `standing` and the
/// checkpoints into line. If the state is behind, gives the progress that must be saved with
/// `standing`. `was_here` says that this process has had the sinks before.
///
/// Throws `bad_setup` if going on could repeat or skip rows.
std::optional<state::Progress> reconcile(const Plan& plan, const state::Summary& summary,
                                         bool was_here, Standing& standing,
                                         std::vector<Witness>& witnesses);

/// Carries out `position --set`, after which the state counts, whatever exactly-once sinks hold.
/// The source must not be running. Throws Error.
void move_position(const Plan& plan, state::Store& store, const std::string& value,
                   const Deadline& stop);

}  // namespace rowcall::engine
