#include "source/events/objects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/text.hpp"
#include "source/events/event_key.hpp"

namespace rowcall::source {
namespace {

/// `texts` as the key columns would hold them. A key that they refuse is all NULL, and has a fault.
Page typed_keys(const ObjectType& type, const Page& texts,
                std::unordered_map<std::size_t, std::string>& faults, const Access& access) {
  Page keys(texts.shared_columns());
  std::vector<std::size_t> columns(texts.width());
  std::iota(columns.begin(), columns.end(), 0);
  for (Stride stride; keys.size() < texts.size();) {
    try {
      stride.take(texts.size() - keys.size(), [&](std::size_t count) {
        const Page typed = type.branch.matcher().typed(
            access.connection, slice_of(texts, keys.size(), count, columns), access.deadline);
        for (std::size_t row = 0; row < count; ++row) keys.add_row(typed, row);
        return count;
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::bad_data) throw;
      faults[keys.size()] = error.what();
      for (std::size_t column = 0; column < keys.width(); ++column) keys.add({});
    }
  }
  return keys;
}

}  // namespace

Objects::Objects(const Settings& events, const Access& access) : events_(events), verbs_(events) {
  learn(access);
}

void Objects::learn(const Access& access) {
  types_.clear();
  for (const Settings& type : events_["objects"].children) types_.emplace_back(type, access);
  Columns columns{{.name = "object", .type = Type::text, .nullable = false},
                  {.name = "verb", .type = Type::text, .nullable = false},
                  {.name = "key", .type = Type::json, .nullable = false},
                  {.name = "data", .type = Type::json},
                  {.name = "event_id", .hidden = true},
                  {.name = "object_key", .hidden = true},
                  {.name = "event_priority", .hidden = true},
                  {.name = "event_time", .hidden = true}};
  for (const ObjectType& type : types_) {
    // This also finds a child that is named like a column.
    Columns fields = type.relation.column().fields;
    if (types_.size() > 1) continue;
    columns[key].shape = columns[data].shape = Column::Shape::record;
    columns[key].fields = type.relation.match.key;
    columns[data].fields = std::move(fields);
  }
  if (!columns_ || *columns_ != columns)
    columns_ = std::make_shared<const Columns>(std::move(columns));
}

std::vector<std::string> Objects::cautions() const {
  std::vector<std::string> cautions;
  for (const ObjectType& type : types_) type.branch.add_cautions(cautions);
  return cautions;
}

void Objects::refresh(std::span<const Event> events, const Access& access) {
  const auto is_outdated = [&](const ObjectType& type) {
    const auto is_its = [&](const Event& event) {
      return event.text(Role::object) == type.relation.name;
    };
    return std::ranges::any_of(events, is_its) && type.relation.is_outdated(access);
  };
  if (std::ranges::any_of(types_, is_outdated)) learn(access);
}

void Objects::check_names(const Event& event, Subjects::Subject& subject, Change& change) const {
  const std::string_view name = event.text(Role::object);
  const auto type = std::ranges::find_if(
      types_, [&](const ObjectType& known) { return known.relation.name == name; });
  const std::optional<Verb> known_verb = verbs_.of(event);
  if (type == types_.end()) {
    subject.fault = fmt::format(
        "The object name {} is unknown. If another source reads it, set 'other_objects: leave'.",
        quoted_text(name));
    subject.is_unknown = true;
  } else if (!known_verb) {
    subject.fault =
        fmt::format("The verb {} is unknown: it is none of {}.",
                    quoted_text(trim(event[Role::verb].text)), join(verbs_.spellings, ", "));
  } else if (event[Role::key].is_null()) {
    subject.fault = "The key is NULL.";
  } else {
    subject.type = static_cast<std::uint32_t>(type - types_.begin());
    change.verb = *known_verb;
    change.is_from_child = change.verb == Verb::update && event.is_from_child();
  }
}

Subjects Objects::identify(std::span<const Event> events, const Access& access) const {
  Subjects found;
  found.subjects.resize(events.size());
  found.changes.resize(events.size());
  for (std::uint32_t i = 0; i < events.size(); ++i) {
    found.changes[i].object = i;
    check_names(events[i], found.subjects[i], found.changes[i]);
  }
  for (std::uint32_t type = 0; type < types_.size(); ++type)
    identify_keys(type, events, found, access);
  return found;
}

void Objects::identify_keys(std::uint32_t type, std::span<const Event> events, Subjects& found,
                            const Access& access) const {
  const auto is_its = [&](std::size_t i) {
    return found.subjects[i].type == type && found.subjects[i].fault.empty();
  };
  const std::string& delimiter = events_["delimiter"].text;
  Page texts(types_[type].relation.match.key);
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (!is_its(i)) continue;
    try {
      found.subjects[i].key = static_cast<std::uint32_t>(texts.size());
      parse_event_key(events[i].text(Role::key), delimiter, texts);
    } catch (const Error& error) {
      found.subjects[i].fault = error.what();
    }
  }

  std::unordered_map<std::size_t, std::string> faults;
  const Page& keys = found.keys.emplace_back(typed_keys(types_[type], texts, faults, access));
  std::unordered_map<Hash, std::uint32_t, Hash::Hasher> first_with_key(keys.size());
  for (std::uint32_t i = 0; i < events.size(); ++i) {
    if (!is_its(i)) continue;
    Subjects::Subject& subject = found.subjects[i];
    if (const auto fault = faults.find(subject.key); fault != faults.end()) {
      subject.fault =
          fmt::format("The key {} does not fit {}. {}", quoted_text(events[i].text(Role::key)),
                      types_[type].relation.match.table.name, fault->second);
    } else {
      found.changes[i].object = first_with_key.try_emplace(keys.hash(subject.key), i).first->second;
    }
  }
}

}  // namespace rowcall::source
