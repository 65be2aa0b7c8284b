#include "engine/settings/scout.hpp"

#include <fmt/core.h>

#include <future>

#include "core/text.hpp"
#include "telemetry/log.hpp"

namespace rowcall::engine {
namespace {

void announce_tables(const Pattern& pattern, const FoundTables& before, const FoundTables& found) {
  if (found.search != before.search) {
    log::info(
        fmt::format("{}: Found {}.", pattern.name(), counted(std::ssize(found.tables), "table")));
    return;
  }
  for (const auto& [table, came_later] : found.tables) {
    if (!before.tables.contains(table))
      log::info(fmt::format("{}: Found the new table {}.", pattern.name(), table));
  }
  for (const auto& [table, came_later] : before.tables) {
    if (found.tables.contains(table)) continue;
    log::warning(
        fmt::format("{}: The table {} has gone, or may no longer be read. Its position is "
                    "kept.",
                    pattern.name(), table));
  }
}

}  // namespace

Scout::Scout(state::Store& store, std::function<std::shared_ptr<const Setup>()> setup,
             std::function<void()> refresh)
    : store_(store), setup_(std::move(setup)), refresh_(std::move(refresh)) {}

bool Scout::look_for(const Pattern& pattern, const Deadline& deadline) {
  const std::optional<state::Document> saved = store_.document(tables_shelf, pattern.name());
  const FoundTables before = saved ? FoundTables::unpack(saved->value) : FoundTables();
  FoundTables found = pattern.search(before, deadline);
  for (const auto& table : before.tables) {
    // Dead letters stay in sight, though their table has gone.
    if (!found.tables.contains(table.first) && found.search == before.search &&
        store_.summary(pattern.name() + '.' + table.first).dead_letters > 0) {
      found.tables.insert(table);
    }
  }
  if (saved && found == before) return false;
  // If another instance was quicker, its list is as good.
  if (store_.edit({{tables_shelf, pattern.name(), found.pack(), saved ? saved->version : 0}}))
    announce_tables(pattern, before, found);
  return true;
}

void Scout::look(const Deadline& deadline) {
  const std::shared_ptr<const Setup> setup = setup_();
  for (const Pattern& pattern : setup->patterns()) look_for(pattern, deadline);
  // Another search may have saved a new table that the settings in force do not have yet.
  if (!setup->patterns().empty()) refresh_();
}

void Scout::keep_looking() {
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    try {
      watch(Deadline(stop));
    } catch (const Error&) {
      return;  // It was stopped.
    }
  });
}

void Scout::watch(const Deadline& stop) {
  struct Search {
    Time began;
    /// Each has a thread, so that a database that is down delays no other's tables.
    std::future<void> done;
  };
  std::map<std::string, Search> searches;
  for (;; stop.sleep(std::chrono::milliseconds(100))) {
    const std::shared_ptr<const Setup> setup = setup_();
    for (const Pattern& pattern : setup->patterns()) {
      Search& last = searches[pattern.name() + '\n' + pattern.search_text()];
      const auto found = setup->additions().found.find(pattern.name());
      Duration pause = pattern.settings["table"]["find_every"].duration();
      if (found == setup->additions().found.end() || !found->second.failure.empty())
        pause = std::min<Duration>(pause, std::chrono::seconds(2));
      if (last.done.valid() && (now() - last.began < pause ||
                                last.done.wait_for(Duration{}) != std::future_status::ready)) {
        continue;
      }
      last = {now(), std::async(std::launch::async, [this, pattern, stop] {
                // The state's own faults are reported elsewhere, and this is tried again.
                if (look_for(pattern, stop)) refresh_();
              })};
    }
  }
}

Setup with_current_tables(const Setup& setup, const std::string& only, const Deadline& deadline) {
  Additions additions = setup.additions();
  for (const Pattern& pattern : setup.patterns()) {
    if (!only.empty() && only != pattern.name() && !only.starts_with(pattern.name() + '.'))
      continue;
    FoundTables& found = additions.found[pattern.name()];
    found = pattern.search(found, deadline);
  }
  return setup.patterns().empty() ? setup : setup.with(std::move(additions));
}

}  // namespace rowcall::engine
