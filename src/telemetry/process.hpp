#pragma once

#include <cstdint>
#include <string_view>

#include "core/clock.hpp"

namespace rowcall::telemetry {

/// What this process is, and what it uses of its machine.
struct ProcessFigures {
  std::string_view release;
  Time started;
  Duration cpu{};
  std::int64_t resident_bytes = 0;
  std::int64_t threads = 0;
  std::int64_t open_descriptors = 0;
  std::int64_t most_descriptors = 0;
};

/// Leaves at zero what /proc does not tell.
ProcessFigures process_figures();

}  // namespace rowcall::telemetry
