#pragma once

#include <cstdint>
#include <string>

#include "source/source.hpp"

namespace rowcall::source {

/// What moving a position would do to the rows that are in the table now.
struct Forecast {
  /// Those between the two positions.
  std::int64_t rows = 0;
  /// Counting stopped there.
  bool at_least = false;
  /// Whether they are skipped, rather than repeated.
  bool skips = false;

  std::string sentence() const;
};

/// `value` is as for `Source::move_to`. A source with no position counts as at the beginning.
/// Changes nothing. Throws Error.
Forecast forecast_move(const Context& context, const std::string& value, const Deadline& deadline);

}  // namespace rowcall::source
