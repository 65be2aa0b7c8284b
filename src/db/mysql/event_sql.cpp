#include "db/mysql/event_sql.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/mysql/dialect.hpp"
#include "db/mysql/names.hpp"

namespace rowcall::db::mysql {
namespace {

class MysqlEventSql final : public EventSql {
 public:
  /// What a backslash means depends on `sql_mode`, and the rest on the client's character set.
  std::string literal(std::string_view text) const override {
    const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '\\'; };
    if (std::ranges::all_of(text, is_plain)) return fmt::format("'{}'", doubled(text, '\''));
    std::string hex;
    for (const char byte : text) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return fmt::format("_utf8mb4 X'{}'", hex);
  }

  /// An UPDATE would scan the table for a subquery over JSON.
  std::string among(const std::string& /*column*/) const override { return {}; }
  std::string skip_locked() const override { return " FOR UPDATE SKIP LOCKED"; }

  std::string moment(const Column& column, const std::string& zone) const override {
    if (column.type == Type::zoned_timestamp) return std::string(now_in_any_zone);
    if (zone.empty()) return dialect().clock(column.type);
    if (zone == "UTC") return "UTC_TIMESTAMP(6)";
    return fmt::format("CONVERT_TZ(UTC_TIMESTAMP(6), '+00:00', {})", literal(zone));
  }

  /// Neither depends on the session's zone.
  std::string is_due(const Column& column, const std::string& zone) const override {
    const std::string name = dialect().quote(column.name);
    if (column.type == Type::zoned_timestamp)
      return fmt::format("((UNIX_TIMESTAMP({}) <= @@timestamp) IS NOT FALSE)", name);
    return fmt::format("(({} <= {}) IS NOT FALSE)", name, moment(column, zone));
  }

  int length_of(Connection& /*connection*/, const Table& /*table*/, const Column& column,
                const Deadline& /*deadline*/) const override {
    return column.precision;
  }
};

class MysqlTriggerSql final : public TriggerSql {
 public:
  std::string new_table(Connection& connection, std::string_view name,
                        const Deadline& deadline) const override {
    TableName table = TableName::of(name);
    if (table.database.empty())
      table.database = connection.query({"SELECT DATABASE()"}, deadline).at(0, 0).text;
    return table.sql();
  }

  std::string id_declaration() const override { return "bigint AUTO_INCREMENT PRIMARY KEY"; }
  std::string time_declaration() const override {
    return "timestamp(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6)";
  }

  Demands demands(Connection& connection, const Table& table, const Column& id,
                  const Column& /*key*/, const Deadline& deadline) const override {
    // MariaDB spells a default of NULL out.
    const Page columns = TableName::of(table.sql).look_up(
        connection, "column_name, is_nullable", "columns",
        "AND COALESCE(column_default, 'NULL') = 'NULL' AND extra NOT LIKE '%auto_increment%' "
        "AND extra NOT LIKE '%GENERATED%'",
        deadline);
    Demands demands;
    for (std::size_t row = 0; row < columns.size(); ++row) {
      const std::string_view name = columns.at(row, 0).text;
      if (columns.at(row, 1).text == "NO" || name == id.name) demands.columns.emplace_back(name);
    }
    return demands;
  }

  /// Its collation outranks those of columns and sessions, so that any two texts can be joined.
  std::string key_text(const std::string& value, const Column& column) const override {
    std::string plain = value;
    if (column.type == Type::binary) plain = fmt::format("LOWER(HEX({}))", value);
    if (column.type == Type::integer || column.type == Type::boolean) plain += " + 0";
    if (column.type == Type::zoned_timestamp)
      plain = fmt::format("TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP({}) SECOND",
                          value);
    return fmt::format("(CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin)", plain);
  }
  std::string contains(const std::string& text, const std::string& part) const override {
    return fmt::format("INSTR({}, {}) > 0", text, part);
  }
  std::string json_array(const std::vector<std::string>& texts) const override {
    return fmt::format("JSON_ARRAY({})", join(texts, ", "));
  }
  /// As texts, two that differ in their closing blanks would be equal.
  std::string differ(const std::string& left, const std::string& right) const override {
    return fmt::format("(NOT (CAST({} AS BINARY) <=> CAST({} AS BINARY)))", left, right);
  }

  /// MySQL cannot replace a trigger, so the lock keeps writers out while one is missing.
  std::string create(const Triggers& triggers, const std::string& /*events*/) const override {
    const std::string name =
        dialect().quote(TableName::of(triggers.table).database) + "." + triggers.name;
    std::string script = fmt::format("LOCK TABLES {} WRITE;\nDELIMITER ;;\n", triggers.table);
    for (const auto& [change, statements] :
         {std::pair("INSERT", &triggers.on_insert), std::pair("UPDATE", &triggers.on_update),
          std::pair("DELETE", &triggers.on_delete)}) {
      script += fmt::format(
          "DROP TRIGGER IF EXISTS {0}_{1};;\nCREATE TRIGGER {0}_{1} AFTER {2} ON {3} FOR EACH ROW\n"
          "  BEGIN\n    {4};\n  END;;\n",
          name, lower_case(change), change, triggers.table, join(*statements, ";\n    "));
    }
    return script + "DELIMITER ;\nUNLOCK TABLES;";
  }

  std::string concatenated(const std::vector<std::string>& texts) const override {
    return fmt::format("CONCAT({})", join(texts, ", "));
  }
  /// Two of these fit into one index.
  std::string text_type() const override {
    return "varchar(380) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
  }

  /// MySQL has no IF NOT EXISTS for an index.
  std::string create_index(const Index& index) const override {
    const EventSql& sql = event_sql();
    const TableName table = TableName::of(index.table);
    return fmt::format(
        "SET @rowcall = IF(EXISTS (SELECT 1 FROM information_schema.statistics\n"
        "  WHERE table_schema = {} AND table_name = {} AND index_name = '{}'), 'DO 0',\n  {});\n"
        "PREPARE rowcall FROM @rowcall;\nEXECUTE rowcall;",
        sql.literal(table.database), sql.literal(table.table), index.name,
        sql.literal(fmt::format("CREATE INDEX {} ON {} ({}{})", index.name, index.table,
                                index.status.empty() ? "" : index.status + ", ", index.columns)));
  }
  std::string script(const std::string& statements) const override {
    return "SET NAMES utf8mb4;\n\n" + statements;
  }
};

}  // namespace

const EventSql& event_sql() {
  static const MysqlEventSql sql;
  return sql;
}

const TriggerSql& trigger_sql() {
  static const MysqlTriggerSql sql;
  return sql;
}

}  // namespace rowcall::db::mysql
