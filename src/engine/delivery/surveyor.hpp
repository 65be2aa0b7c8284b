#pragma once

#include "engine/delivery/checkpoint.hpp"
#include "engine/plan.hpp"

namespace rowcall::engine {

/// Follows the commits of a source's state, so that each transaction can carry its Footing without
/// reading all of that back.
class Surveyor {
 public:
  Surveyor(const Plan& plan, state::Store& store) : plan_(plan), store_(store) {}

  /// The state, whose serial is this, must be read anew.
  void reset(std::uint64_t serial);
  /// `commit` has been saved, and has brought the state to `serial`.
  void follow(const state::Commit& commit, std::uint64_t serial);

  std::uint64_t serial() const { return footing_.serial; }
  /// Throws Error.
  const Footing& footing();

 private:
  void read_progress();
  void give_up_progress();

  const Plan& plan_;
  state::Store& store_;
  Footing footing_;
  bool has_summary_ = false;
  /// When to see again whether the progress is small enough.
  Time next_look_{};
};

}  // namespace rowcall::engine
