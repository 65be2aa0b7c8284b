#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/settings.hpp"

namespace rowcall::migrate {

/// An instant as JDBC has it.
struct Instant {
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;

  static Instant from_milliseconds(std::int64_t milliseconds);

  /// The time in the zone that `zone` names, with every digit. Throws UsageError.
  std::string text(const Settings& zone, bool with_offset) const;
};

/// The last row that a connector sent of one table.
struct Offset {
  std::optional<std::int64_t> id;
  std::optional<Instant> time;
};

/// By the table's name as the connector wrote it; a query's is under the empty name.
using Offsets = std::map<std::string, Offset>;

/// Reads the answer to `GET /connectors/NAME/offsets`, or a dump of the offsets topic with a key
/// and a value on each line. Throws UsageError, also if there is no offset of this connector.
Offsets read_offsets(std::string_view text, const std::string& file, const std::string& connector);

}  // namespace rowcall::migrate
