#include "engine/delivery/spared.hpp"

#include <algorithm>
#include <span>

namespace rowcall::engine {

using source::Lineage;

bool Spared::covers(const Lineage& row) const {
  const auto is_spared = [&](std::uint64_t event) { return versions.contains(event); };
  if (!std::ranges::all_of(row.events, is_spared)) return false;
  if (row.object.version == Lineage::deleted) return true;
  // What follows a Delete that the sink gets, in this poll or before it, must be sent again.
  if (row.earlier_delete != 0 && !is_spared(row.earlier_delete)) return false;
  const auto object = versions.find(row.object.place);
  if (object == versions.end()) return false;
  return row.is_last ? object->second == row.object.version : object->second != Lineage::deleted;
}

void Spared::note(const Lineage& row, bool is_parked, bool was_left_out) {
  if (is_parked) {
    versions.try_emplace(row.events.front());
    versions.try_emplace(row.object.place);
  }
  const auto object = versions.find(row.object.place);
  const bool is_sure = !was_left_out || (row.is_last && row.object.version != Lineage::deleted);
  if (object != versions.end() && is_sure) object->second = row.object.version;
}

void Spared::release(const Lineage& row, bool is_parked) {
  for (const std::uint64_t event : std::span(row.events).subspan(is_parked ? 1 : 0))
    versions.erase(event);
}

}  // namespace rowcall::engine
