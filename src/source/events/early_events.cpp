#include "source/events/early_events.hpp"

#include <string_view>
#include <unordered_map>

namespace rowcall::source {

std::vector<Event> early_events(std::span<const Event> future, std::span<const Event> due,
                                const Verbs& verbs, const Deliveries* earlier) {
  if (future.empty()) return {};
  // By key, the last event of one verb.
  using Last = std::unordered_map<std::string_view, Event>;
  const auto is_covered = [](const Last& last, const Event& event) {
    const auto found = last.find(event[Role::key].text);
    return found != last.end() && !raised_before(found->second, event);
  };
  const auto note = [&](Last& last, const Event& event) {
    if (!is_covered(last, event)) last[event[Role::key].text] = event;
  };

  Last creates;
  Last deletes;
  for (const Event& event : due) {
    const std::optional<Verb> verb = verbs.of(event);
    if (verb == Verb::create) note(creates, event);
    if (verb == Verb::remove) note(deletes, event);
  }
  for (const Event& event : future) {
    if (verbs.of(event) == Verb::remove && is_covered(creates, event)) note(deletes, event);
  }

  std::vector<Event> early;
  for (const Event& event : future) {
    const std::optional<Verb> verb = verbs.of(event);
    const bool was_sent = earlier != nullptr && verb && earlier->find(event.hash(*verb).low) != 0;
    if (was_sent || is_covered(deletes, event)) early.push_back(event);
  }
  return early;
}

}  // namespace rowcall::source
