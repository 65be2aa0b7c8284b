#include "sink/sql/own_statement.hpp"

#include "db/grammar.hpp"
#include "db/idioms.hpp"
#include "db/sql_shape.hpp"
#include "db/user_sql.hpp"

namespace rowcall::sink::sql {

OwnStatement OwnStatement::parse(const std::string& script, const db::Dialect& dialect) {
  const db::Syntax syntax = dialect.grammar().syntax;
  OwnStatement own;
  for (const std::string& text : db::split_statements(script, syntax)) {
    const db::UserSql sql(text, dialect);
    const bool is_block = db::is_bare_block(text, syntax);
    if (db::SqlShape::of(text, syntax).controls_transaction) {
      throw Error(ErrorKind::bad_setup,
                  "The sink begins and commits its transactions itself. Leave out BEGIN, COMMIT "
                  "and ROLLBACK.");
    }
    if (is_block && !dialect.idioms().has_blocks())
      throw Error(ErrorKind::bad_setup, "This database has no procedural blocks.");

    Route::Step step{.sql = sql.render()};
    if (is_block) step.pieces = sql.pieces();
    if (db::lex(text, syntax).front().is("merge")) step.sql += dialect.idioms().writes().merge_end;
    for (const db::UserSql::Parameter& parameter : sql.parameters()) {
      step.slots.push_back(own.parameters.size());
      own.route.slots.push_back({own.parameters.size()});
      own.parameters.push_back(parameter.name);
    }
    own.route.steps.push_back(std::move(step));
  }
  if (own.parameters.empty()) {
    throw Error(ErrorKind::bad_setup,
                "The statement takes nothing from a record. Name a field in it, as in :id.");
  }
  return own;
}

void OwnStatement::verify(const Access& access) const {
  for (const Route::Step& step : route.steps) {
    const db::SqlShape shape = db::SqlShape::of(step.sql, access.dialect.grammar().syntax);
    if (!shape.has_plain_count) continue;
    access.connection.describe(step.sql, access.deadline);
    if (access.forms().weak_engine.empty()) continue;
    std::optional<db::Table> table;
    try {
      table = access.dialect.table(access.connection, shape.table, access.deadline);
    } catch (const Error& error) {
      // The login may write where it may not read.
      if (error.kind() != ErrorKind::bad_setup) throw;
    }
    if (table) require_transactions(*table, access);
  }
}

}  // namespace rowcall::sink::sql
