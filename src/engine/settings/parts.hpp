#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "db/database.hpp"
#include "sink/sink.hpp"
#include "source/source.hpp"

namespace rowcall::engine {

/// The kinds of database, sink and source that a configuration can name.
struct Parts {
  std::vector<db::Driver> drivers;
  std::vector<sink::Kind> sinks;
  std::vector<source::Kind> sources;
};

/// Declares a whole configuration. Every call in a process must be given the same parts.
const Setting& root_setting(const Parts& parts);
/// Declares an entry of `databases`, `sinks` or `sources`. Throws UsageError for another section.
const Setting& entry_setting(const Parts& parts, std::string_view section);

/// The kind that a checked sink or source is of.
template <typename Kind>
const Kind& kind_of(const Settings& entry, const std::vector<Kind>& kinds) {
  return *std::ranges::find_if(kinds,
                               [&](const Kind& kind) { return entry.has(kind.setting.name); });
}

}  // namespace rowcall::engine
