#include "engine/delivery/spared.hpp"

#include <algorithm>
#include <span>

namespace rowcall::engine {

bool Spared::covers(const source::Lineage& row) const {
  const auto is_spared = [&](std::uint64_t event) { return versions.contains(event); };
  if (!std::ranges::all_of(row.events, is_spared)) return false;
  const auto object = versions.find(row.object.place);
  return row.object.version == 0 ||
         (object != versions.end() && object->second == row.object.version);
}

void Spared::note(const source::Lineage& row, bool is_parked) {
  if (is_parked) versions[row.events.front()] = 0;
  if (is_parked || versions.contains(row.object.place))
    versions[row.object.place] = row.object.version;
}

void Spared::release(const source::Lineage& row, bool is_parked) {
  for (const std::uint64_t event : std::span(row.events).subspan(is_parked ? 1 : 0))
    versions.erase(event);
}

}  // namespace rowcall::engine
