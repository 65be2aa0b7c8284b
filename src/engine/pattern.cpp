#include "engine/pattern.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "core/text.hpp"
#include "source/suggestions.hpp"

namespace rowcall::engine {
namespace {

using source::name_parts;
using source::TableName;

bool matches_any(const Settings& patterns, const TableName& name) {
  return std::ranges::any_of(patterns.children, [&](const Settings& pattern) {
    const bool has_schema = pattern.text.find('.') != std::string::npos;
    const std::string text = has_schema ? name.schema + '.' + name.table : name.table;
    return ::fnmatch(pattern.text.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
  });
}

/// A shared state, or an exactly-once sink's progress.
bool is_rowcalls_own(const TableName& name) {
  return lower_case(name.table).starts_with("rowcall_");
}

Settings& child_named(Settings& group, std::string_view name) {
  return *std::ranges::find(group.children, name, &Settings::name);
}

void fill_in(std::string& text, std::string_view blank, const std::string& value) {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(text, blank)) pieces.emplace_back(piece);
  text = join(pieces, value);
}

}  // namespace

std::string Pattern::search_text() const {
  return fmt::format("{}\n{}\n{}", database->name(),
                     join(settings["table"]["pattern"].names(), ","),
                     join(settings["table"]["exclude"].names(), ","));
}

FoundTables Pattern::search(const FoundTables& before, const Deadline& deadline) const {
  FoundTables found{.search = search_text()};
  try {
    for (std::string& table :
         database->dialect().table_names(*database->lease(deadline), deadline)) {
      const TableName name = name_parts(table);
      if (!matches_any(settings["table"]["pattern"], name) ||
          matches_any(settings["table"]["exclude"], name) || is_rowcalls_own(name)) {
        continue;
      }
      const auto known = before.tables.find(table);
      found.tables[std::move(table)] =
          known != before.tables.end() ? known->second : before.search == found.search;
    }
    if (found.tables.size() > most_tables) {
      throw Error(ErrorKind::bad_setup,
                  fmt::format("The pattern matches more than {} tables.", grouped(most_tables)));
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    found = before;
    found.failure = error.what();
  }
  return found;
}

Settings Pattern::source_for(const std::string& table, bool came_later) const {
  Settings source = settings;
  source.name += '.' + table;
  if (Settings& old_name = child_named(source, "renamed_from"); old_name.given)
    old_name.text += '.' + table;

  Settings& own = child_named(source, "table");
  for (const char* key : {"pattern", "exclude", "find_every"})
    child_named(own, key) = {.name = key};
  child_named(own, "name") = {.name = "name", .place = own.place, .given = true, .text = table};
  if (came_later) {
    child_named(own, "start") = {
        .name = "start", .place = own.place, .given = true, .text = "beginning"};
  }

  const TableName name = name_parts(table);
  for (Settings& setting : child_named(source, "message").children) {
    if (setting.name != "topic_name") continue;
    fill_in(setting.text, "{schema}", name.schema);
    fill_in(setting.text, "{table}", name.table);
  }
  return source;
}

}  // namespace rowcall::engine
