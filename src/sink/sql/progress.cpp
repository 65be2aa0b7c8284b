#include "sink/sql/progress.hpp"

#include <fmt/core.h>

#include <random>

#include "db/grammar.hpp"
#include "db/idioms.hpp"
#include "db/sql_clauses.hpp"

namespace rowcall::sink::sql {
namespace {

/// A frozen instance keeps the next from claiming for no longer, where the server can see to that.
constexpr Duration longest_silence = std::chrono::seconds(20);

/// In `form`, {0} is the table and the further numbers are the placeholders of `values`.
db::Statement statement_of(std::string_view form, const ProgressTable::Ticket& ticket, Tuple values,
                           const db::Dialect& dialect) {
  return {fmt::format(fmt::runtime(form), ticket.table, dialect.placeholder(1),
                      dialect.placeholder(2), dialect.placeholder(3)),
          std::move(values)};
}

/// Gives whether it changed a row. No record is to blame for what the database says here.
bool change(std::string_view form, const ProgressTable::Ticket& ticket, Tuple values,
            const Access& access) {
  try {
    return access.connection.execute(statement_of(form, ticket, std::move(values), access.dialect),
                                     access.deadline) > 0;
  } catch (const Error& error) {
    // Mostly two instances have inserted the same key at once.
    const ErrorKind kind =
        error.kind() == ErrorKind::bad_data ? ErrorKind::transient : error.kind();
    throw Error(kind, error.what()).within("The progress table " + ticket.table);
  }
}

std::int64_t random_number() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>()(device);
}

}  // namespace

ProgressTable::ProgressTable(std::string name, const db::Dialect& dialect)
    : name_(std::move(name)) {
  const std::vector<db::Token> tokens = db::lex(name_, dialect.grammar().syntax);
  if (tokens.empty() || db::end_of_name(tokens, 0) != tokens.size())
    throw Error(ErrorKind::bad_setup, "This is not the name of a table.");
}

std::optional<db::Table> ProgressTable::find(const Access& access) const {
  std::optional<db::Table> table;
  try {
    table = access.dialect.table(access.connection, name_, access.deadline);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::bad_setup) return std::nullopt;
    throw;
  }
  require_transactions(*table, access);
  require_columns(table->columns,
                  std::vector<std::string>{"sink_and_source", "claim_number", "progress"},
                  "The progress table " + table->name);
  return table;
}

std::string ProgressTable::definition(const db::WriteForms& forms) const {
  return fmt::format(
      "CREATE TABLE {} (sink_and_source {} NOT NULL PRIMARY KEY, claim_number {} NOT NULL, "
      "progress {}){}",
      name_, forms.name_type, forms.count_type, forms.bytes_type, forms.table_options);
}

void ProgressTable::create(Writer& writer, bool keeps, const Deadline& deadline) const {
  const std::string sql = definition(writer.access(deadline).forms());
  try {
    const auto work = [&](const Access& access) {
      access.run(access.forms().before_definition);
      access.run(sql);
    };
    writer.transact(work, keeps, deadline);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient || error.kind() == ErrorKind::cancelled) throw;
    if (find(writer.access(deadline))) return;  // Another instance was quicker.
    throw Error(ErrorKind::bad_setup,
                fmt::format("The progress table {} cannot be created. {} Have it created, and "
                            "grant SELECT, INSERT and UPDATE on it: {}",
                            name_, error.what(), sql));
  }
}

std::string ProgressTable::check(Writer& writer, const Deadline& deadline) const {
  if (const std::optional<db::Table> table = find(writer.access(deadline))) {
    const auto try_grants = [&](const Access& access) {
      const Ticket ticket{table->sql};
      change("INSERT INTO {0} SELECT * FROM {0} WHERE 1 = 0", ticket, {}, access);
      change("UPDATE {0} SET claim_number = 0, progress = NULL WHERE 1 = 0", ticket, {}, access);
    };
    writer.transact(try_grants, false, deadline);
    return fmt::format("Progress is kept in {}.", table->name);
  }
  const db::WriteForms& forms = writer.access(deadline).forms();
  if (forms.rolls_back_definitions) create(writer, false, deadline);
  return fmt::format("The first run creates its progress table with: {}", definition(forms));
}

std::pair<ProgressTable::Ticket, std::string> ProgressTable::claim(const std::string& key,
                                                                   Writer& writer,
                                                                   const Deadline& deadline) const {
  std::optional<db::Table> table = find(writer.access(deadline));
  if (!table) create(writer, true, deadline);
  const Access outside = writer.access(deadline);
  if (!table) table = outside.dialect.table(outside.connection, name_, deadline);

  Ticket ticket{table->sql, key, random_number()};
  std::string progress;
  const auto take_over = [&](const Access& access) {
    access.dialect.idioms().limit_silence(access.connection, longest_silence, deadline);
    const Tuple values{Datum::of(ticket.number), Datum::of_text(key)};
    // This waits for a transaction of the last claim, so the SELECT sees all that it committed.
    if (!change("UPDATE {0} SET claim_number = {1} WHERE sink_and_source = {2}", ticket, values,
                access)) {
      change("INSERT INTO {0} (claim_number, sink_and_source) VALUES ({1}, {2})", ticket, values,
             access);
    }
    const Page saved =
        access.connection.query(statement_of("SELECT progress FROM {0} WHERE sink_and_source = {1}",
                                             ticket, {values.back()}, access.dialect),
                                deadline);
    if (!saved.empty()) progress = saved.at(0, 0).text;
  };
  writer.transact(take_over, true, deadline);
  return {std::move(ticket), std::move(progress)};
}

void ProgressTable::save(const Ticket& ticket, std::string_view progress, const Access& access) {
  access.dialect.idioms().limit_silence(access.connection, longest_silence, access.deadline);
  // Oracle takes no bytes for NULL, so all do.
  const Datum bytes = progress.empty() ? Datum() : Datum::of({Type::binary, progress});
  if (change("UPDATE {0} SET progress = {1} WHERE sink_and_source = {2} AND claim_number = {3}",
             ticket, {bytes, Datum::of_text(ticket.key), Datum::of(ticket.number)}, access))
    return;
  throw Error(ErrorKind::transient,
              fmt::format("Another instance has taken over '{}' in the progress table {}.",
                          ticket.key, ticket.table));
}

}  // namespace rowcall::sink::sql
