#include "source/events/marks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/json_text.hpp"
#include "core/text.hpp"

namespace rowcall::source {
namespace {

std::optional<EventStatement> own_statement(const Settings& events, std::string_view name,
                                            const db::Dialect& dialect) {
  if (!events["statements"].has(name)) return std::nullopt;
  return EventStatement(events["statements"][name], events, dialect);
}

bool is_beyond_ascii(char byte) { return static_cast<unsigned char>(byte) >= 0x80U; }

/// In the database's own table it goes without saying who answered, and room is short.
void drop_speaker(std::string& reason) {
  constexpr std::string_view end = "' answered: ";
  const std::size_t last = reason.find(end);
  const std::size_t first = reason.rfind("Database '", last);
  if (last != std::string::npos && first != std::string::npos)
    reason.erase(first, last + end.size() - first);
}

/// Leaves at most `length` characters, or all if that is 0, and none that a database refuses.
void fit_comment(std::string& text, int length) {
  std::ranges::replace(text, '\0', ' ');
  if (!is_utf8(text)) std::ranges::replace_if(text, is_beyond_ascii, '?');
  const auto is_too_many = [length, seen = 0](char byte) mutable {
    return (static_cast<unsigned>(byte) & 0xC0U) != 0x80U && ++seen > length;
  };
  if (length > 0) text.erase(std::find_if(text.begin(), text.end(), is_too_many), text.end());
}

}  // namespace

void EventMarks::validate(const Settings& events, const db::Dialect& dialect) {
  const auto update = own_statement(events, "update", dialect);
  const bool is_own = own_statement(events, "delete", dialect) || update;
  if (!events.has("table") &&
      !(events["statements"].has("poll") && update && update->takes_status())) {
    events.fail(
        "An events source needs 'table'; or else 'statements' with a 'poll', and with an 'update' "
        "that takes :status, so that a failed event can be marked.");
  }
  if (is_own && events.has("after"))
    events["after"].fail("Your own 'update' and 'delete' take the place of 'after'. Leave it out.");
  if ((events["after"].text == "archive") != events.has("archive_table"))
    events.fail("'after: archive' and 'archive_table' go together.");
}

EventMarks::EventMarks(const Settings& events, const Access& access)
    : events_(events),
      update_(own_statement(events, "update", access.dialect)),
      delete_(own_statement(events, "delete", access.dialect)) {
  if (update_) update_->check(access);
  if (delete_) delete_->check(access);
  if (!events.has("table")) return;
  const EventTable& table = table_.emplace(
      events, access.dialect.table(access.connection, events["table"].text, access.deadline),
      std::array{Role::id, Role::status}, access.dialect);
  const std::string& name = table.table().sql;
  std::string comment;
  if (table.has(Role::comment)) {
    comment = fmt::format(", {} = {}", table.name(Role::comment), access.dialect.placeholder(1));
    comment_length_ = table.sql().length_of(access.connection, table.table(),
                                            table.column(Role::comment), access.deadline);
  }
  failing_ = fmt::format("UPDATE {} SET {} = {}{} WHERE {} = {}", name, table.name(Role::status),
                         table.status("failed"), comment, table.name(Role::id),
                         access.dialect.placeholder(comment.empty() ? 1 : 2));
  if (!marks_by_statement()) access.connection.describe(failing_, access.deadline);
  if (has_own_statements()) return;

  if (events["after"].text == "archive") finishing_.push_back(archiving(access));
  finishing_.push_back(events["after"].text == "mark"
                           ? fmt::format("UPDATE {} SET {} = {}", name, table.name(Role::status),
                                         table.status("processed"))
                           : "DELETE FROM " + name);
  for (std::string& sql : finishing_) {
    sql += " WHERE ";
    access.connection.describe(sql + table.among(Role::id, {}).front().condition, access.deadline);
  }
}

void EventMarks::require_rights(const Access& access) const {
  const auto require = [&](const std::string& sql, std::size_t parameters) {
    access.dialect.idioms().require_rights(access.connection, sql, parameters, access.deadline);
  };
  for (const auto* own : {&update_, &delete_}) {
    if (*own) require((*own)->sql(), (*own)->parameters());
  }
  if (table_ && !marks_by_statement()) require(failing_, table_->has(Role::comment) ? 2 : 1);
  for (const std::string& sql : finishing_) require(sql + "1 = 0", 0);
}

std::string EventMarks::archiving(const Access& access) const {
  const db::Table archive =
      access.dialect.table(access.connection, events_["archive_table"].text, access.deadline);
  const db::Table& table = table_->table();
  if (archive.name == table.name)
    events_["archive_table"].fail("The archive must be another table than the event table.");
  require_column(archive.columns, table_->column(Role::id).name, archive.name);
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const Column& column : archive.columns) {
    const auto own = find_column(table.columns, column.name);
    if (equal_ignoring_case(column.name, "archive_time")) {
      values.push_back(table_->sql().moment(column, events_["stored_zone"].text));
    } else if (!own) {
      continue;
    } else if (table.columns[*own] == table_->column(Role::status)) {
      values.push_back(table_->status("processed"));
    } else {
      values.push_back(access.dialect.quote(table.columns[*own].name));
    }
    names.push_back(access.dialect.quote(column.name));
  }
  return fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}", archive.sql, join(names, ", "),
                     join(values, ", "), table.sql);
}

void EventMarks::finish(std::span<const Event> events, const Access& access) const {
  if (events.empty()) return;
  const std::string& processed = events_["statuses"]["processed"].text;
  if (update_) update_->run(events, processed, {}, access);
  if (delete_) delete_->run(events, processed, {}, access);
  for (const std::string& sql : finishing_) {
    std::int64_t count = 0;
    for (EventTable::Pick& ids : table_->among(Role::id, events)) {
      const std::int64_t changed =
          access.connection.execute({sql + ids.condition, std::move(ids.values)}, access.deadline);
      count = std::min(count, changed) < 0 ? -1 : count + changed;
    }
    if (count < 0 || count == std::ssize(events)) continue;
    throw Error(ErrorKind::bad_setup,
                fmt::format("Finishing {} in {} would change {}, so it was rolled back. Column {} "
                            "must hold a number or a text that no other event has, and this user "
                            "must be allowed to change each event that it can read.",
                            counted(std::ssize(events), "event"), table_->table().name,
                            counted(count, "row"), table_->column(Role::id).name));
  }
}

void EventMarks::fail(std::span<const Event> events, std::vector<std::string> reasons,
                      const Transaction& transaction, const Deadline& deadline) const {
  if (events.empty()) return;
  for (std::size_t i = 0; i < events.size(); ++i) {
    drop_speaker(reasons[i]);
    if (equal_ignoring_case(trim(events[i][Role::verb].text), events_["verbs"]["delete"].text))
      reasons[i].insert(0, failed_delete_comment);
    fit_comment(reasons[i], comment_length_);
  }
  const auto write = [&] {
    write_failures(events, reasons, {transaction.connection(), transaction.dialect(), deadline});
    return true;
  };
  try {
    transaction.attempt(write, deadline);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_data) throw;
    // The database's encoding may lack a character, or count bytes.
    for (std::string& reason : reasons) std::ranges::replace_if(reason, is_beyond_ascii, '?');
    for (std::string& reason : reasons) fit_comment(reason, comment_length_);
    write();
  }
}

void EventMarks::write_failures(std::span<const Event> events,
                                std::span<const std::string> comments, const Access& access) const {
  if (marks_by_statement()) {
    update_->run(events, events_["statuses"]["failed"].text, comments, access);
    return;
  }
  Page values{Columns(table_->has(Role::comment) ? 2 : 1)};
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (values.width() > 1) values.add({Type::text, comments[i]});
    values.add(events[i][Role::id]);
  }
  for (const std::int64_t count :
       access.connection.execute_each(failing_, values, access.deadline)) {
    if (count != 0 && count <= 1) continue;
    throw Error(
        ErrorKind::bad_setup,
        fmt::format("Marking one event in {} as failed would change {}, so it was rolled "
                    "back. Column {} must identify an event.",
                    table_->table().name, counted(count, "row"), table_->column(Role::id).name));
  }
}

bool EventMarks::set_back(const Event& event, const Access& access) const {
  if (marks_by_statement()) {
    update_->run({&event, 1}, events_["statuses"]["new"].text, {}, access);
    return true;
  }
  // One that has any other status was set back by someone else, or has been sent since.
  const std::string sql =
      fmt::format("UPDATE {0} SET {1} = CASE WHEN {1} = {2} THEN {3} ELSE {1} END WHERE {4} = {5}",
                  table_->table().sql, table_->name(Role::status), table_->status("failed"),
                  table_->status("new"), table_->name(Role::id), access.dialect.placeholder(1));
  return access.connection.execute({sql, {Datum::of(event[Role::id])}}, access.deadline) != 0;
}

bool EventMarks::sweep(const Access& access) const {
  constexpr std::size_t most = 20'000;
  if (finishing_.empty() || events_["after"].text == "mark" || events_["statements"].has("poll"))
    return false;
  const std::string done =
      table_->ours(table_->name(Role::status) + " = " + table_->status("processed")) + " AND " +
      table_->has_id();
  const Page ids = table_->first(table_->select(table_->name(Role::id), done, true), most,
                                 access.connection, access.deadline);
  finish(events_of(ids), access);
  return ids.size() == most;
}

}  // namespace rowcall::source
