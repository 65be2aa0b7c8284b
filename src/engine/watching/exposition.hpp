#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "engine/control/runner.hpp"
#include "engine/settings/setup.hpp"

namespace rowcall::engine {

/// What is known of a source that this process runs, at a scrape.
struct Measured {
  /// Its runner must outlive this.
  const Plan* plan = nullptr;
  Runner::Status status;
  Runner::Counts counts;
  std::optional<std::int64_t> dead_letters;
};

/// The text of `/metrics`. Counters count what this process did, and only the process that runs a
/// source gives its figures, so that they can be summed over instances.
std::string exposition(const Setup& setup, std::span<const Measured> sources, bool reaches_state);

}  // namespace rowcall::engine
