#include "db/sqlite/event_sql.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/sqlite/dialect.hpp"

namespace rowcall::db::sqlite {
namespace {

bool is_local(const std::string& zone) {
  if (zone.empty() || zone == "UTC" || zone == "localtime") return zone == "localtime";
  throw Error(ErrorKind::bad_setup,
              fmt::format("SQLite knows the time zones UTC and localtime, but not {}.", zone));
}

class SqliteEventSql final : public EventSql {
 public:
  std::string literal(std::string_view text) const override {
    return fmt::format("'{}'", doubled(text, '\''));
  }

  std::string among(const std::string& column) const override {
    return column + " IN (SELECT value FROM json_each(?1))";
  }
  std::string skip_locked() const override { return {}; }

  std::string moment(const Column& column, const std::string& zone) const override {
    return is_local(zone) ? "strftime('%Y-%m-%d %H:%M:%f', 'now', 'localtime')"
                          : dialect().clock(column.type);
  }

  /// Reads texts with or without a T or an offset, Unix seconds and Julian days.
  std::string is_due(const Column& column, const std::string& zone) const override {
    return fmt::format("coalesce(julianday({}, 'auto') <= julianday('now'{}), 1)",
                       double_quoted(column.name), is_local(zone) ? ", 'localtime'" : "");
  }

  int length_of(Connection& connection, const Table& table, const Column& column,
                const Deadline& deadline) const override {
    constexpr const char* sql = R"(
      SELECT CAST(substr(type, instr(type, '(') + 1) AS INTEGER) FROM pragma_table_xinfo(?1)
      WHERE name = ?2)";
    const Page found = connection.query(
        {sql, {Datum::of_text(table.name), Datum::of_text(column.name)}}, deadline);
    return found.empty() ? 0 : parse_number<int>(found.at(0, 0).text).value_or(0);
  }
};

/// Triggers run in the writer's own SQLite, which may be years older than this one.
class SqliteTriggerSql final : public TriggerSql {
 public:
  std::string new_table(Connection& /*connection*/, std::string_view name,
                        const Deadline& /*deadline*/) const override {
    const std::vector<std::string> parts = name_parts(name);
    const bool in_main = parts.size() == 1 || (parts.size() == 2 && parts.front() == "main");
    return double_quoted(in_main ? parts.back() : name);
  }

  std::string id_declaration() const override { return "INTEGER PRIMARY KEY AUTOINCREMENT"; }
  std::string time_declaration() const override {
    return fmt::format("text NOT NULL DEFAULT ({})", dialect().clock(Type::text));
  }

  Demands demands(Connection& connection, const Table& table, const Column& id,
                  const Column& /*key*/, const Deadline& deadline) const override {
    constexpr const char* sql = R"(
      SELECT name FROM pragma_table_info(?1)
      WHERE ("notnull" OR name = ?2) AND dflt_value IS NULL
        AND NOT (pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')
          AND EXISTS (SELECT 1 FROM sqlite_master WHERE name = ?1 AND sql LIKE '%AUTOINCREMENT%')))";
    const Page found =
        connection.query({sql, {Datum::of_text(table.name), Datum::of_text(id.name)}}, deadline);
    Demands demands{.columns = texts_of(found, 0)};
    if (id.type != Type::text) {
      // The table gets emptied, so only the clock, in microseconds, keeps ids from coming again.
      demands.next_id = fmt::format(
          "max((SELECT coalesce(max({}), 0) FROM {}), "
          "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) * 1000) + row_number() OVER "
          "()",
          double_quoted(id.name), table.sql);
    }
    return demands;
  }

  std::string key_text(const std::string& value, const Column& column) const override {
    if (column.type == Type::binary) return fmt::format("lower(hex({}))", value);
    std::string text = fmt::format("CAST({} AS text)", value);
    if (column.type == Type::text || column.type == Type::integer) return text;
    // A cast keeps only 15 digits.
    return fmt::format("CASE typeof({0}) WHEN 'real' THEN quote({0}) ELSE {1} END", value, text);
  }
  std::string contains(const std::string& text, const std::string& part) const override {
    return fmt::format("instr({}, {}) > 0", text, part);
  }
  std::string json_array(const std::vector<std::string>& texts) const override {
    return fmt::format("json_array({})", join(texts, ", "));
  }
  std::string differ(const std::string& left, const std::string& right) const override {
    return fmt::format("{} COLLATE BINARY IS NOT {}", left, right);
  }

  std::string create(const Triggers& triggers, const std::string& /*events*/) const override {
    const auto one = [&](std::string_view change, const std::vector<std::string>& statements) {
      return fmt::format(
          "DROP TRIGGER IF EXISTS {0}_{1};\nCREATE TRIGGER {0}_{1} AFTER {2} ON {3}\n  BEGIN\n    "
          "{4};\n  END;",
          triggers.name, lower_case(change), change, triggers.table, join(statements, ";\n    "));
    };
    return fmt::format("{}\n{}\n{}", one("INSERT", triggers.on_insert),
                       one("UPDATE", triggers.on_update), one("DELETE", triggers.on_delete));
  }
};

}  // namespace

const EventSql& event_sql() {
  static const SqliteEventSql sql;
  return sql;
}

const TriggerSql& trigger_sql() {
  static const SqliteTriggerSql sql;
  return sql;
}

}  // namespace rowcall::db::sqlite
