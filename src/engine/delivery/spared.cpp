#include "engine/delivery/spared.hpp"

#include <algorithm>
#include <span>

namespace rowcall::engine {

bool Spared::covers(const source::Lineage& row) const {
  const auto is_spared = [&](std::uint64_t event) { return versions.contains(event); };
  if (!std::ranges::all_of(row.events, is_spared)) return false;
  const auto object = versions.find(row.object.place);
  return !row.is_last_word || (object != versions.end() && object->second == row.object.version);
}

void Spared::note(const source::Lineage& row, bool is_parked, bool was_left_out) {
  if (is_parked) {
    versions.try_emplace(row.events.front());
    versions.try_emplace(row.object.place);
  }
  const auto object = versions.find(row.object.place);
  if (object != versions.end() && (row.is_last_word || !was_left_out))
    object->second = row.object.version;
}

void Spared::release(const source::Lineage& row, bool is_parked) {
  for (const std::uint64_t event : std::span(row.events).subspan(is_parked ? 1 : 0))
    versions.erase(event);
}

}  // namespace rowcall::engine
