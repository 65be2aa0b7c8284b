#include <fmt/core.h>
#include <sodium.h>

#include <algorithm>
#include <cmath>

#include "core/json_view.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/odbc/result.hpp"
#include "db/odbc/session.hpp"
#include "db/sql_lexer.hpp"
#include "db/sql_shape.hpp"
#include "db/sqlite/values.hpp"

// SQLite's ODBC driver turns every value into text, rounding reals and ending texts at a NUL. So
// each statement is made to give its values spelt exactly, after a letter for their type.

namespace rowcall::db::odbc {
namespace {

std::string tagged(std::size_t column) {
  return fmt::format(
      "CASE typeof(c{0}) WHEN 'integer' THEN 'i' || c{0} WHEN 'real' THEN 'r' || quote(c{0}) "
      "WHEN 'blob' THEN 'b' || hex(c{0}) "
      "ELSE iif(instr(c{0}, char(0)), 'x' || hex(c{0}), 't' || c{0}) END",
      column);
}

Type append_tagged(std::string_view text, const Column& column, Bytes& out) {
  const char tag = text.at(0);
  text.remove_prefix(1);
  if (tag == 'i')
    return sqlite::write_integer(out, parse_number<std::int64_t>(text).value(), column);
  if (tag == 'r') {
    const double beyond = text.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
    return sqlite::write_real(out, parse_number<double>(text).value_or(beyond), column);
  }
  if (tag == 't') {
    out.append(text);
    return column.type == Type::json && is_json(text) ? Type::json : Type::text;
  }
  const std::size_t size = text.size() / 2;
  char* at = out.room(size);
  sodium_hex2bin(reinterpret_cast<unsigned char*>(at), size, text.data(), text.size(), nullptr,
                 nullptr, nullptr);
  out.end_at(at + size);
  return tag == 'b' ? Type::binary : Type::text;
}

/// In double quotes, the name of a column that has been dropped would quietly become a string.
std::string with_strict_names(std::string sql) {
  for (const Token& token : lex(sql)) {
    // The driver does not know backticks, and would look for its own signs inside them.
    if (!token.text.starts_with('"') || token.name().find_first_of("\"'`?;{}") != std::string::npos)
      continue;
    const std::size_t at = token.text.data() - sql.data();
    sql[at] = sql[at + token.text.size() - 1] = '`';
  }
  return sql;
}

class SqliteSession final : public Session {
 public:
  using Session::Session;

 private:
  void set_up() override { command("PRAGMA query_only = ON"); }

  void enter(std::optional<Transaction> kind) override {
    if (!kind) return;
    if (writes()) command("PRAGMA query_only = OFF");
    command(writes() ? "BEGIN IMMEDIATE" : "BEGIN");
    if (!writes()) ask("SELECT count(*) FROM sqlite_master");  // The first read fixes the snapshot.
  }

  void leave(bool keep) override {
    if (in_transaction()) command(keep ? "COMMIT" : "ROLLBACK");
    if (writes()) command("PRAGMA query_only = ON");
  }

  Plan plan(const std::string& sql, const Page& parameters, bool wants_rows) override {
    Plan planned = with_markers(with_strict_names(sql), '?', parameters, link().who());
    const std::string marked = planned.sql;
    std::vector<Token> tokens = lex(marked);
    while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
    if (!wants_rows || tokens.empty()) return planned;
    const auto returning = std::ranges::find_if(
        tokens, [](const Token& token) { return token.depth == 0 && token.is("returning"); });
    if (returning < tokens.end() - 1) {
      const std::string start(text_between(tokens[0], *returning));
      plan_returning(planned, start, text_between(returning[1], tokens.back()));
      // The driver drops the rows of a statement that starts with another word.
      if (!tokens[0].is("with")) planned.sql.insert(0, "WITH rowcall_none AS (SELECT 1) ");
    } else if (SqlShape::of(marked).is_select) {
      planned.layout = tagged_layout(marked);
      std::vector<std::string> terms;
      while (terms.size() < planned.layout->fields.size()) terms.push_back(tagged(terms.size()));
      planned.sql =
          selecting(join(terms, ", "), text_between(tokens[0], tokens.back()), terms.size());
    }
    return planned;
  }

  void plan_returning(Plan& planned, const std::string& start, std::string_view listed) {
    planned.layout =
        tagged_layout(fmt::format("SELECT {} FROM {}", listed, SqlShape::of(planned.sql).table));
    std::vector<std::string> terms = column_names(*planned.layout->columns);
    std::ranges::transform(terms, terms.begin(), double_quoted);
    const std::string select =
        "SELECT " + (listed == "*" ? join(terms, ", ") : std::string(listed));
    for (std::size_t i = 0; i < terms.size(); ++i)
      terms[i] = subquery(selecting(tagged(i), select, terms.size()));
    planned.sql = start + " " + join(terms, ", ");
  }

  static std::string selecting(const std::string& terms, std::string_view select,
                               std::size_t width) {
    std::vector<std::string> names;
    while (names.size() < width) names.push_back(fmt::format("c{}", names.size()));
    // The OFFSET keeps each column from being worked out once for every mention.
    return fmt::format(
        "WITH rowcall_rows ({}) AS (SELECT * FROM ({}) LIMIT -1 OFFSET 0) SELECT {} FROM "
        "rowcall_rows",
        join(names, ", "), select, terms);
  }

  std::shared_ptr<const Layout> tagged_layout(const std::string& select) {
    Query query(link());
    query.prepare(select);
    Columns columns;
    std::vector<Field> fields;
    for (const Described& described : describe_columns(query)) {
      const Column column = sqlite::declared_column(described.name.c_str(),
                                                    declaration(query, columns.size()).c_str());
      columns.push_back(column);
      fields.push_back({.decode = [column](std::string_view text, Bytes& out) {
        return append_tagged(text, column, out);
      }});
    }
    return std::make_shared<const Layout>(
        Layout{std::make_shared<const Columns>(std::move(columns)), std::move(fields)});
  }

  /// The driver's name for a type has no scale, and it makes one up for an expression.
  std::string declaration(Query& query, std::size_t column) {
    const std::string table = column_text(query, column, SQL_DESC_BASE_TABLE_NAME);
    if (table.empty()) return "";
    std::string name = column_text(query, column, SQL_DESC_TYPE_NAME);
    if (!mentions_any(name, {"dec", "numeric", "money"}) && name != "varchar") return name;
    const Page found = ask("SELECT type FROM pragma_table_xinfo(?) WHERE name = ?",
                           {Datum::of_text(table),
                            Datum::of_text(column_text(query, column, SQL_DESC_BASE_COLUMN_NAME))});
    return found.empty() ? name : std::string(found.at(0, 0).text);
  }
};

}  // namespace

std::unique_ptr<Session> sqlite_session(std::unique_ptr<Link> link) {
  return std::make_unique<SqliteSession>(std::move(link));
}

}  // namespace rowcall::db::odbc
