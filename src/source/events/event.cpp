#include "source/events/event.hpp"

#include <algorithm>
#include <ranges>

#include "core/json_text.hpp"
#include "core/text.hpp"
#include "db/json_list.hpp"

namespace rowcall::source {

std::string_view Event::text(Role role) const {
  const std::string_view text = (*this)[role].text;
  const auto is_first_byte = [](char byte) {
    return (static_cast<unsigned>(byte) & 0xC0U) != 0x80U;
  };
  const int length = page->columns()[static_cast<std::size_t>(role)].precision;
  if (!text.ends_with(' ') || std::ranges::count_if(text, is_first_byte) != length) return text;
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::string_view Event::time() const {
  std::string_view time = (*this)[Role::time].text;
  // It would sort after a fraction's point.
  if (time.ends_with('Z')) time.remove_suffix(1);
  return time;
}

Hash Event::hash(Verb verb) const {
  Hash hash{static_cast<std::uint64_t>(verb)};
  for (const Role role : {Role::id, Role::object, Role::key, Role::time})
    hash = hash.with(Hash::of((*this)[role].text));
  return hash;
}

Verbs::Verbs(const Settings& events) {
  for (std::size_t i = 0; i < spellings.size(); ++i)
    spellings[i] = events["verbs"][lower_case(verb_names[i])].text;
}

std::optional<Verb> Verbs::of(const Event& event) const {
  const std::string_view spelled = trim(event[Role::verb].text);
  const auto* found = std::ranges::find_if(
      spellings, [&](const std::string& known) { return equal_ignoring_case(known, spelled); });
  if (found == spellings.end()) return std::nullopt;
  return static_cast<Verb>(found - spellings.begin());
}

std::vector<Event> events_of(const Page& page) {
  std::vector<Event> events(page.size());
  for (std::uint32_t row = 0; row < events.size(); ++row) events[row] = {&page, row};
  return events;
}

bool raised_before(const Event& left, const Event& right) {
  const auto order = [](const Event& event) {
    const Value id = event[Role::id];
    return std::tuple(id.is_number() ? "" : event.time(), id.text.size(), id.text);
  };
  return order(left) < order(right);
}

Datum list_of(std::span<const Event> events, Role role) {
  return db::json_list(events |
                       std::views::transform([&](const Event& event) { return event[role]; }));
}

std::string quoted_text(std::string_view text) {
  return is_utf8(text) ? "'" + display({Type::text, text}) + "'" : "that is not UTF-8";
}

}  // namespace rowcall::source
