#include "engine/plan.hpp"

#include <algorithm>

namespace rowcall::engine {

bool Plan::is_exactly_once() const {
  return std::ranges::any_of(sinks, [](const auto& each) { return each.sink->is_exactly_once(); });
}

bool Plan::take_over_old_name(state::Store& store) const {
  const std::string& old_name = settings["renamed_from"].text;
  if (old_name.empty() || !store.summary(name()).identity.empty() ||
      store.summary(old_name).identity.empty()) {
    return false;
  }
  store.rename(old_name, name());
  return true;
}

std::unique_ptr<source::Source> Plan::make_source(state::Store& store, bool rehearsal) const {
  return kind->make({.settings = settings,
                     .database = *database,
                     .store = store,
                     .interval = schedule->interval(),
                     .per_poll = encoder->per_poll(),
                     .rehearsal = rehearsal,
                     .exactly_once = is_exactly_once(),
                     .is_configured = [this](const std::string& other) {
                       return source_names->contains(other);
                     }});
}

std::optional<Columns> Plan::fit(source::Source& source, const Deadline& deadline,
                                 bool checking) const {
  const std::optional<Columns> rows = source.columns(deadline);
  std::optional<Columns> records = flow->check(rows, deadline);
  if (rows) encoder->check(records ? &*records : nullptr, *rows);
  if (rows && records) source.expect(*records);
  const Batch blank = encoder->blank();
  const sink::Feed feed{.source = name(),
                        .records = records ? &*records : nullptr,
                        .blank = &blank,
                        .held = kind->marks_rows ? database.get() : nullptr,
                        .checking = checking ? &deadline : nullptr};
  for (const NamedSink& each : sinks) {
    try {
      each.sink->expect(feed);
    } catch (const Error& error) {
      throw each.blame(error);
    }
  }
  return records;
}

}  // namespace rowcall::engine
