#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/mysql/dialect.hpp"
#include "db/mysql/names.hpp"

namespace rowcall::db::mysql {
namespace {

constexpr std::string_view table_facts = "table_schema, table_name, table_type";

/// The name as SQL reads it, and failing that as it stands, in any letter case.
Page tables_called(Connection& connection, std::string_view typed, const Deadline& deadline) {
  const TableName name = TableName::of(typed);
  Page exact = name.look_up(connection, table_facts, "tables", "", deadline);
  if (!exact.empty()) return exact;
  return connection.query({fmt::format(R"(
      SELECT {} FROM information_schema.tables
      WHERE table_schema = DATABASE() AND LOWER(table_name) = CAST(LOWER(?) AS BINARY)
         OR LOWER(CONCAT(table_schema, '.', table_name)) = CAST(LOWER(?) AS BINARY))",
                                       table_facts),
                           {Datum::of_text(typed), Datum::of_text(typed)}},
                          deadline);
}

/// The runs of rows that agree in their first column, as the texts of `column`.
std::vector<std::vector<std::string>> runs_of(const Page& page, std::size_t column) {
  std::vector<std::vector<std::string>> runs;
  for (std::size_t row = 0; row < page.size(); ++row) {
    if (row == 0 || page.at(row, 0) != page.at(row - 1, 0)) runs.emplace_back();
    runs.back().emplace_back(page.at(row, column).text);
  }
  return runs;
}

/// A key with an expression or an invisible column is of no use.
void add_keys(Table& table, const Page& indexes) {
  const auto is_given = [&](const std::string& name) {
    return std::ranges::count(table.columns, name, &Column::name) > 0;
  };
  const auto keys = runs_of(indexes, 1);
  for (const std::vector<std::string>& key : keys) {
    if (!std::ranges::all_of(key, is_given)) continue;
    if (&key == keys.data() && indexes.at(0, 0).text == "PRIMARY") table.primary_key = key;
    table.unique_keys.push_back(key);
  }
}

}  // namespace

Table MysqlDialect::table(Connection& connection, std::string_view name,
                          const Deadline& deadline) const {
  const Page found = tables_called(connection, name, deadline);
  if (found.empty()) no_such_table(name);
  if (found.size() > 1) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The name {} differs only in letter case from {}. Write one of those.",
                            name, join(texts_of(found, 1), " and ")));
  }
  const TableName stored{std::string(found.at(0, 0).text), std::string(found.at(0, 1).text)};
  Table table{.name = stored.database + "." + stored.table,
              .sql = stored.sql(),
              .is_view = found.at(0, 2).text.ends_with("VIEW")};
  table.columns = connection.describe("SELECT * FROM " + table.sql, deadline);
  const std::vector<std::string> required = texts_of(
      stored.look_up(connection, "column_name", "columns", "AND is_nullable = 'NO'", deadline), 0);
  for (Column& column : table.columns)
    column.nullable = std::ranges::count(required, column.name) == 0;

  add_keys(table,
           stored.look_up(connection, "index_name, column_name", "statistics",
                          "AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', 1, seq_in_index",
                          deadline));
  const Page references = stored.look_up(
      connection,
      "constraint_name, column_name, "
      "CONCAT(referenced_table_schema, '.', referenced_table_name), referenced_column_name",
      "key_column_usage", "AND referenced_table_name IS NOT NULL ORDER BY 1, ordinal_position",
      deadline);
  const auto own = runs_of(references, 1);
  const auto targets = runs_of(references, 2);
  const auto theirs = runs_of(references, 3);
  for (std::size_t i = 0; i < own.size(); ++i)
    table.foreign_keys.push_back({own[i], targets[i].front(), theirs[i]});
  return table;
}

std::vector<std::string> MysqlDialect::table_names(Connection& connection,
                                                   const Deadline& deadline) const {
  return texts_of(connection.query({R"(
      SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables
      WHERE table_schema = DATABASE() OR DATABASE() IS NULL
        AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
      ORDER BY table_schema, table_name)"},
                                   deadline),
                  0);
}

}  // namespace rowcall::db::mysql
