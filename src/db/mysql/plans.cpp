#include <set>

#include "core/value.hpp"
#include "db/mysql/dialect.hpp"
#include "db/mysql/names.hpp"
#include "db/sql_shape.hpp"

namespace rowcall::db::mysql {
namespace {

/// EXPLAIN would give only their aliases, and needs rights on all that lies beneath a view.
std::vector<TableName> names_in_from_clauses(const std::string& select) {
  std::vector<TableName> names;
  for (const std::string& typed : tables_named(select, Syntax::mysql))
    names.push_back(TableName::of(typed));
  return names;
}

}  // namespace

bool MysqlDialect::scans_everything(Connection& connection, const Statement& select,
                                    const Deadline& deadline) const {
  const auto plan = if_allowed(connection, {"EXPLAIN " + select.sql, select.parameters}, deadline);
  const auto remarks = plan ? find_column(plan->columns(), "Extra") : std::nullopt;
  return remarks && !plan->empty() &&
         plan->at(0, *remarks).text.find("filesort") != std::string_view::npos;
}

std::vector<std::string> MysqlDialect::tables_beneath(Connection& connection,
                                                      const std::string& select,
                                                      const Deadline& deadline) const {
  std::set<std::string> met;
  std::set<std::string> tables;
  for (std::vector<TableName> left = names_in_from_clauses(select); !left.empty();) {
    const Page found = left.back().look_up(connection, "table_schema, table_name, table_type",
                                           "tables", "", deadline);
    TableName name = std::move(left.back());
    left.pop_back();
    // One with no database is that of a WITH clause; one with is a table that only a view may read.
    if (found.empty() && name.database.empty()) continue;
    if (!found.empty()) name = {std::string(found.at(0, 0).text), std::string(found.at(0, 1).text)};
    if (!met.insert(name.sql()).second) continue;
    if (found.empty() || found.at(0, 2).text != "VIEW") {
      tables.insert(name.sql());
      continue;
    }
    const Page view = name.look_up(connection, "view_definition", "views", "", deadline);
    const std::string definition(view.empty() ? "" : view.at(0, 0).text);
    if (definition.empty()) tables.insert("?" + name.sql());
    for (TableName& beneath : names_in_from_clauses(definition)) left.push_back(std::move(beneath));
  }
  return {tables.begin(), tables.end()};
}

}  // namespace rowcall::db::mysql
