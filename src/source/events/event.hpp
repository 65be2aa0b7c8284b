#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/page.hpp"
#include "core/settings.hpp"

namespace rowcall::source {

enum class Verb : std::uint8_t { create, update, remove };

/// As messages have them. In lower case they are the keys of `verbs`.
inline constexpr std::array<std::string_view, 3> verb_names{"Create", "Update", "Delete"};

/// What a column of an event table is for.
enum class Role : std::uint8_t {
  id,
  object,
  key,
  verb,
  priority,
  time,
  comment,
  status,
  connector
};

/// The keys of `columns`.
inline constexpr std::array<std::string_view, 9> role_names{
    "id", "object", "key", "verb", "priority", "time", "comment", "status", "connector"};

/// The comment of an Update that a child's trigger raised. Installed triggers hold this text.
inline constexpr std::string_view child_comment = "A child changed.";

/// How the comment of a failed Delete starts, by which it is known once it is set back.
inline constexpr std::string_view failed_delete_comment = "Delete failed: ";

/// A row of a page that has a column for each role up to `comment`, which is 1 for `child_comment`,
/// 2 for `failed_delete_comment`, and else NULL. The page must outlive it.
struct Event {
  const Page* page = nullptr;
  std::uint32_t row = 0;

  Value operator[](Role role) const { return page->at(row, static_cast<std::size_t>(role)); }
  /// Without the blanks by which a char(n) fills its length.
  std::string_view text(Role role) const;
  bool is_from_child() const { return (*this)[Role::comment].text.starts_with('1'); }
  bool is_retried_delete() const { return (*this)[Role::comment].text.starts_with('2'); }
  /// Its time, as a text that sorts.
  std::string_view time() const;
  /// Stands for it, whatever becomes of its object.
  Hash hash(Verb verb) const;
};

/// The verbs as an event table spells them.
struct Verbs {
  explicit Verbs(const Settings& events);

  /// Empty if the event's is none of them.
  std::optional<Verb> of(const Event& event) const;

  std::array<std::string, verb_names.size()> spellings;
};

std::vector<Event> events_of(const Page& page);

/// Whether `left` was written first: by id if ids are numbers, else by time.
bool raised_before(const Event& left, const Event& right);

/// One column of the events, as a JSON array.
Datum list_of(std::span<const Event> events, Role role);

/// Text from an event, fit for a reason.
std::string quoted_text(std::string_view text);

}  // namespace rowcall::source
