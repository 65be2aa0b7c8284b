#include "source/events/queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/confidential.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "db/adapter.hpp"
#include "db/grammar.hpp"
#include "db/sql_shape.hpp"
#include "source/events/early_events.hpp"

namespace rowcall::source {
namespace {

/// The most events, beyond those claimed, that one poll looks at.
constexpr std::size_t most_others = 100'000;
/// With fewer claimed events, a count would save less than its round trip costs.
constexpr std::size_t fewest_for_a_count = 500;
/// The most held objects that one poll looks past.
constexpr std::size_t most_passed = 100;

std::int64_t count_at(const Page& counts, std::size_t column) {
  return parse_number<std::int64_t>(counts.at(0, column).text).value();
}

db::Table event_table_named(const std::string& name, const Access& access) {
  try {
    return access.dialect.table(access.connection, name, access.deadline);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("There is no table")) throw;
    throw Error(error.kind(),
                fmt::format("{} 'rowcall triggers' prints the SQL that makes one.", error.what()));
  }
}

db::Table events_from(const Settings& events, const Access& access) {
  if (!events["statements"].has("poll")) return event_table_named(events["table"].text, access);
  const db::Syntax syntax = access.dialect.grammar().syntax;
  std::string select = db::split_statements(events["statements"]["poll"].text, syntax).front();
  // Without a limit, other databases refuse or drop the ORDER BY of a derived table.
  if (syntax != db::Syntax::common) select = access.dialect.limited(select, INT32_MAX);
  return {.name = "The poll",
          .sql = db::subquery(select) + " own",
          .columns = access.connection.describe(select, access.deadline)};
}

}  // namespace

Queue::Queue(const Settings& events, bool rehearsal, const Access& access)
    : events_(events),
      dialect_(access.dialect),
      is_own_(events["statements"].has("poll")),
      table_(events, events_from(events, access), EventTable::needed_to_read(events), dialect_),
      locks_(!rehearsal && !is_own_ && has_rivals()) {
  try {
    access.connection.describe(dialect_.limited(in_order(locks_), 1), access.deadline);
    lacks_index_ =
        !is_own_ && dialect_.scans_everything(
                        access.connection, {dialect_.limited(in_order(false), 1)}, access.deadline);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient || error.kind() == ErrorKind::cancelled) throw;
    throw Error(ErrorKind::bad_setup,
                fmt::format("{}: The events cannot be read. {}", events.place, error.what()));
  }
}

std::vector<Finding> Queue::findings(const Access& access) const {
  using enum Finding::Level;
  if (is_own_) return {{fine, "Connected. The poll gives the columns of an event."}};
  const db::Table& table = table_.table();
  const std::string has_failed = table_.name(Role::status) + " = " + table_.status("failed");
  const Page failed = access.connection.query(
      {table_.select("count(*)", table_.ours(has_failed), false)}, access.deadline);
  const Survey pending = survey(access);
  std::vector<Finding> findings{
      {fine,
       fmt::format("Connected. Events in {}: {} due, {} in the future, {} failed.", table.name,
                   grouped(pending.due), grouped(pending.future), grouped(count_at(failed, 0)))}};
  if (!pending.fault.empty()) findings.push_back({caution, pending.fault});
  const std::string by_key =
      fmt::format("SELECT {0} FROM {1} WHERE {2} ORDER BY {0}", table_.name(Role::key), table.sql,
                  table_.is_unprocessed());
  if (lacks_index_ || dialect_.scans_everything(access.connection, {dialect_.limited(by_key, 1)},
                                                access.deadline)) {
    findings.push_back(
        {caution, fmt::format("Each poll scans all of {}, which is slow under a large "
                              "backlog. 'rowcall triggers' prints two indexes for it.",
                              table.name)});
  }
  return findings;
}

Survey Queue::survey(const Access& access) const {
  if (is_own_) return {};
  std::string list = fmt::format(
      "count(*), count(CASE WHEN {0} THEN {1} END), count(CASE WHEN NOT {0} THEN {1} END)",
      table_.is_due(), table_.name(Role::id));
  const bool waits = table_.has(Role::time) && events_["future_events"].text != "send";
  if (waits) {
    list += fmt::format(
        ", min(CASE WHEN NOT {} THEN {} END), {}", table_.is_due(), table_.name(Role::time),
        table_.sql().moment(table_.column(Role::time), events_["stored_zone"].text));
  }
  const Page found = access.connection.query(
      {table_.select(list, table_.ours(table_.is_pending()), false)}, access.deadline);
  Survey survey{.due = count_at(found, 1), .future = count_at(found, 2)};
  if (survey.future > 0) {
    const std::optional<Time> next = parse_time(found.at(0, 3).text);
    const std::optional<Time> clock = parse_time(found.at(0, 4).text);
    if (next && clock) survey.wait = std::max(*next - *clock, Duration{});
  }
  if (const std::int64_t rest = count_at(found, 0) - survey.due - survey.future; rest > 0) {
    survey.fault =
        fmt::format("{} in {} cannot be sent, because {} is NULL. Give each event an id.",
                    counted(rest, "event"), table_.table().name, table_.column(Role::id).name);
  }
  return survey;
}

void Queue::require_known_names(const Claim& claim, std::size_t many, const Access& access) const {
  const auto is_known = [&](const Event& event) {
    return std::ranges::any_of(events_["objects"].children, [&](const Settings& object) {
      return object.name == event.text(Role::object);
    });
  };
  if (std::ranges::any_of(claim.claimed, is_known)) return;
  const auto count = [&](const std::string& select, std::size_t most) {
    return table_.first(select, most, access.connection, access.deadline).size();
  };
  if (claim.claimed.size() < many && count(in_order(false), many) < many) return;
  const std::string known =
      table_.ours(is_own_ ? "1 = 1" : table_.is_pending()) + " AND " + table_.is_known();
  if (count(table_.select(table_.name(Role::id), known, false), 1) > 0) return;
  throw Error(ErrorKind::bad_setup,
              fmt::format("{}: Paused, because {} or more are waiting and none names one of "
                          "'objects'. The first has the object name {}. Correct the name under "
                          "'objects', or set 'other_objects: leave' if they are for someone else.",
                          events_.place, counted(static_cast<std::int64_t>(many), "event"),
                          confidential(quoted_text(claim.claimed.front().text(Role::object)))));
}

std::string Queue::in_order(bool locks, std::span<const std::string> passed) const {
  if (is_own_) return table_.select(table_.list(), table_.ours("1 = 1"), false);
  std::string rest = fmt::format("{} AND {} AND {}", table_.ours(table_.is_pending()),
                                 table_.has_id(), table_.is_due());
  for (const std::string& object : passed)
    rest += fmt::format(" AND CASE WHEN {} THEN 1 ELSE 0 END = 0", object);
  return table_.select(table_.list(), rest + " ORDER BY " + table_.order(), locks);
}

std::string Queue::still_pending() const {
  return fmt::format("CASE WHEN {} AND {} THEN 1 END = 1", table_.ours(table_.is_pending()),
                     table_.has_id());
}

std::string Queue::with_keys(const std::string& object, const EventTable::Pick& keys) const {
  return fmt::format("FROM {} WHERE {} AND {} AND {}", table_.table().sql,
                     table_.of_object(keys.condition, object), table_.is_unprocessed(),
                     still_pending());
}

Claim Queue::claim(std::size_t most, const Access& access,
                   std::span<const std::string> passed) const {
  if (!is_own_) table_.sql().prefer_indexes(access.connection, access.deadline);
  most = std::min(most, table_.most_picked());
  Claim claim;
  claim.pages.push_back(
      table_.first(in_order(locks_, passed), most, access.connection, access.deadline));
  claim.claimed = events_of(claim.pages.back());
  claim.is_partial = claim.claimed.size() == most;
  return claim;
}

void Queue::add_others(Claim& claim, const std::string& object, const Deliveries* earlier,
                       const Access& access) const {
  const auto is_of_object = [&](const Event& event) { return event.text(Role::object) == object; };
  std::vector<Event> claimed;
  std::ranges::copy_if(claim.claimed, std::back_inserter(claimed), is_of_object);
  if (claimed.empty()) return;
  if (claim.others.size() >= most_others) {
    std::erase_if(claim.claimed, is_of_object);
    claim.is_partial = true;
    return;
  }

  const EventTable::Pick keys = table_.among(Role::key, claimed).front();
  const std::string of_keys = with_keys(object, keys);
  // A backlog of one event for each object is common, and counting costs less than reading.
  if (!expects_others_ && claimed.size() >= fewest_for_a_count) {
    const std::string count =
        fmt::format("SELECT count(*) FROM ({}) n",
                    dialect_.limited("SELECT 1 AS one " + of_keys, claimed.size() + 1));
    const Page found = access.connection.query({count, keys.values}, access.deadline);
    const auto has_key = [](const Event& event) { return !event[Role::key].is_null(); };
    if (count_at(found, 0) == std::ranges::count_if(claimed, has_key)) return;
  }

  // As `raised_before`. The coalesce keeps the planner from walking the primary key.
  const bool by_time = table_.column(Role::id).type == Type::text && table_.has(Role::time);
  const std::size_t most = most_others + claimed.size();
  // After an event's own columns comes one that puts those that are due first.
  constexpr std::size_t is_future = static_cast<std::size_t>(Role::comment) + 1;
  const std::string select = fmt::format(
      "SELECT {0}, CASE WHEN {1} THEN 0 ELSE 1 END {2} ORDER BY {3}, {4}coalesce({5}, {5})",
      table_.list(), table_.is_due(), of_keys, is_future + 1,
      by_time ? table_.name(Role::time) + ", " : "", table_.name(Role::id));
  const Page& page = claim.pages.emplace_back(
      access.connection.query({dialect_.limited(select, most), keys.values}, access.deadline));

  std::unordered_set<std::string_view> unseen(claimed.size());
  for (const Event& event : claimed) unseen.insert(event[Role::id].text);
  std::vector<Event> due;
  std::vector<Event> future;
  for (const Event& event : events_of(page)) {
    const bool is_claimed = unseen.erase(event[Role::id].text) > 0;
    const bool is_due = is_claimed || page.at(event.row, is_future).text.starts_with('0');
    (is_due ? due : future).push_back(event);
    if (is_due && !is_claimed) claim.others.push_back(event);
  }
  std::ranges::copy(early_events(future, due, Verbs(events_), earlier),
                    std::back_inserter(claim.others));
  if (page.size() < most) return;
  // Those beyond the end may follow events that were not read.
  std::erase_if(claim.claimed,
                [&](const Event& event) { return unseen.contains(event[Role::id].text); });
  claim.is_partial = true;
}

std::span<Event> Queue::lock(std::vector<Event>& events, const Access& access) const {
  if (events.empty() || !locks_) return {};
  const std::string id = table_.name(Role::id);
  std::unordered_set<std::string> locked(events.size());
  for (EventTable::Pick& ids : table_.among(Role::id, events)) {
    const Page page = access.connection.query(
        {table_.select(id, ids.condition + " AND " + still_pending(), true), std::move(ids.values)},
        access.deadline);
    for (std::size_t row = 0; row < page.size(); ++row) locked.emplace(page.at(row, 0).text);
  }
  return std::ranges::stable_partition(events, [&](const Event& event) {
    return locked.contains(std::string(event[Role::id].text));
  });
}

bool Queue::complete(Claim& claim, std::vector<std::string>& passed, const Deliveries* earlier,
                     const Access& access) {
  if (is_own_) return true;
  for (const Settings& object : events_["objects"].children)
    add_others(claim, object.name, earlier, access);
  expects_others_ = !claim.others.empty();

  const auto object_of = [](const Event& event) {
    return std::pair(event[Role::object].text, event[Role::key].text);
  };
  std::set<std::pair<std::string_view, std::string_view>> held;
  for (const Event& event : lock(claim.others, access)) {
    if (!held.insert(object_of(event)).second || passed.size() >= most_passed) continue;
    passed.push_back(table_.of_object(
        table_.name(Role::key) + " = " + table_.constant(Role::key, event[Role::key].text),
        std::string(event.text(Role::object))));
  }
  if (held.empty()) {
    // All that were claimed lay beyond the limit, so the earliest events make way for them.
    if (claim.claimed.empty() && !claim.others.empty()) {
      claim.claimed.push_back(claim.others.front());
      claim.others.erase(claim.others.begin());
    }
    return true;
  }
  const auto is_held = [&](const Event& event) { return held.contains(object_of(event)); };
  // If only the database sees which keys are equal, as under a collation, all must wait.
  if (std::erase_if(claim.claimed, is_held) == 0) claim.claimed.clear();
  claim.others.clear();
  claim.pages.resize(1);
  return false;
}

void Queue::reclaim(Claim& claim, const Access& access) const {
  table_.sql().prefer_indexes(access.connection, access.deadline);
  const std::size_t lost = lock(claim.claimed, access).size();
  claim.claimed.resize(claim.claimed.size() - lost);
}

std::unordered_set<std::string> Queue::deleted_keys(const std::string& object,
                                                    std::span<const Event> events,
                                                    const Access& access) const {
  if (is_own_ || events.empty()) return {};
  // The cast is for PostgreSQL's enums.
  const std::string verb = dialect_.grammar().syntax == db::Syntax::common
                               ? fmt::format("CAST({} AS text)", table_.name(Role::verb))
                               : table_.name(Role::verb);
  std::unordered_set<std::string> deleted;
  for (EventTable::Pick& keys : table_.among(Role::key, events)) {
    const std::string sql = fmt::format("SELECT DISTINCT {} {} AND lower({}) = lower({})",
                                        table_.name(Role::key), with_keys(object, keys), verb,
                                        table_.sql().literal(events_["verbs"]["delete"].text));
    const Page page = access.connection.query({sql, std::move(keys.values)}, access.deadline);
    for (std::size_t row = 0; row < page.size(); ++row) deleted.emplace(page.at(row, 0).text);
  }
  return deleted;
}

}  // namespace rowcall::source
