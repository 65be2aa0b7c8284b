#include "db/idioms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "db/postgres/connection.hpp"
#include "db/postgres/dialect.hpp"
#include "db/postgres/errors.hpp"
#include "db/postgres/event_sql.hpp"
#include "db/postgres/matcher.hpp"
#include "db/write_forms.hpp"

namespace rowcall::db::postgres {
namespace {

std::string milliseconds_of(Duration limit) {
  return std::to_string(std::min<std::int64_t>(limit / std::chrono::milliseconds(1), INT32_MAX));
}

void set_milliseconds(Connection& connection, std::string_view setting, Duration limit,
                      const Deadline& deadline) {
  connection.query({"SELECT set_config($1, $2, true)",
                    {Datum::of_text(setting), Datum::of_text(milliseconds_of(limit))}},
                   deadline);
}

std::string_view type_in_block(const Datum& value) {
  switch (value.type) {
    case Type::boolean:
      return "boolean";
    case Type::integer:
      if (parse_number<std::int32_t>(value.text)) return "integer";
      return parse_number<std::int64_t>(value.text) ? "bigint" : "numeric";
    case Type::decimal:
      return "numeric";
    case Type::floating:
      return "float8";
    case Type::binary:
      return "bytea";
    case Type::date:
      return "date";
    case Type::time:
      return "time";
    case Type::timestamp:
      return "timestamp";
    case Type::zoned_timestamp:
      return "timestamptz";
    case Type::json:
      return "json";
    default:
      return "text";
  }
}

/// Differs on another server, and after a crash, which lets the ids of lost transactions be used
/// again.
constexpr std::string_view server_life = R"(
  (SELECT concat(extract(epoch FROM pg_postmaster_start_time()), '/', extract(epoch FROM stats_reset))
   FROM pg_catalog.pg_stat_bgwriter))";

/// A relation's row in the catalogue is written anew when it is renamed, emptied or rewritten, as a
/// sequence is by a change of its options. Partitions, policies, defaults and owned sequences each
/// come and go with a dependency on their table. What row-level security shows also turns on roles,
/// so there is no stamp with that.
constexpr const char* stamp_of_relations = R"(
  SELECT concat(current_database(), pg_postmaster_start_time(),
           array_agg(ROW(oid, xmin, relfilenode, relnamespace::regnamespace)),
           ARRAY(SELECT ROW(objid, xmin) FROM pg_catalog.pg_depend
                 WHERE refclassid = 'pg_catalog.pg_class'::regclass
                   AND refobjid = ANY ($1::text::oid[])))
  FROM pg_catalog.pg_class WHERE oid = ANY ($1::text::oid[])
  HAVING NOT bool_or(relrowsecurity))";

constexpr const char* may_read_locks = R"(
  SELECT has_table_privilege('pg_catalog.pg_locks', 'SELECT')
     AND has_function_privilege('pg_catalog.pg_lock_status()', 'EXECUTE'))";

/// A transaction holds a lock on all that it has read. `pg_class` is as its snapshot sees it, while
/// `pg_relation_filenode` gives the present file. Some of the catalogue's own tables name none.
/// A new index hides no row.
constexpr const char* rewritten_since_snapshot = R"(
  SELECT relation::regclass::text FROM pg_catalog.pg_locks
  WHERE pid = pg_backend_pid() AND locktype = 'relation'
    AND coalesce((SELECT relfilenode IN (0, pg_relation_filenode(oid)) FROM pg_catalog.pg_class
                  WHERE oid = relation), pg_relation_filenode(relation) IS NULL) IS FALSE
    AND pg_get_indexdef(relation) IS NULL
  ORDER BY relation LIMIT 1)";

class PostgresIdioms final : public Idioms {
 public:
  std::unique_ptr<Matcher> matcher(const Match& match, Connection& connection,
                                   const Deadline& deadline) const override {
    return make_matcher(match, connection, deadline);
  }
  const EventSql& events() const override { return event_sql(); }
  const TriggerSql& triggers() const override { return trigger_sql(); }
  const WriteForms& writes() const override { return postgres_writes; }

  void take_turn(Connection& connection, std::int64_t key, Duration silence,
                 const Deadline& deadline) const override {
    await_turn(connection, std::to_string(key), milliseconds_of(silence), deadline);
  }
  void confirm_snapshot(Connection& connection, const Deadline& deadline) const override {
    if (connection.query({may_read_locks}, deadline).at(0, 0).text != "true") return;
    const Page rewritten = connection.query({rewritten_since_snapshot}, deadline);
    if (rewritten.empty()) return;
    throw Error(
        ErrorKind::transient,
        fmt::format(
            "{} was rewritten or replaced during the poll, so what was read of it is not used.",
            rewritten.at(0, 0).text),
        std::string(conflict_code));
  }

  void require_rights(Connection& connection, const std::string& sql, std::size_t parameters,
                      const Deadline& deadline) const override {
    try {
      connection.query({"EXPLAIN " + sql, Tuple(parameters)}, deadline);
    } catch (const Error& error) {
      // Not every statement has a plan, or takes NULL.
      const bool passes =
          error.kind() == ErrorKind::bad_setup || error.kind() == ErrorKind::bad_data;
      if (!passes || error.code() == insufficient_privilege) throw;
    }
  }

  void limit_silence(Connection& connection, Duration limit,
                     const Deadline& deadline) const override {
    set_milliseconds(connection, "idle_in_transaction_session_timeout", limit, deadline);
  }
  void limit_lock_waits(Connection& connection, Duration limit,
                        const Deadline& deadline) const override {
    set_milliseconds(connection, "lock_timeout", limit, deadline);
  }
  bool is_lock_timeout(const Error& error) const override { return error.code() == "55P03"; }

  std::string transaction_name(Connection& connection, const Deadline& deadline) const override {
    // A standby refuses to number a transaction.
    const Statement ask{fmt::format(
        "SELECT CASE WHEN pg_is_in_recovery() THEN '' ELSE concat(txid_current(), ' ', {}) END",
        server_life)};
    return std::string(connection.query(ask, deadline).at(0, 0).text);
  }
  std::optional<bool> has_committed(Connection& connection, const std::string& name,
                                    const Deadline& deadline) const override {
    const std::vector<std::string_view> parts = split(name, " ");
    if (parts.size() != 2) return std::nullopt;
    const Page status = connection.query(
        {fmt::format("SELECT CASE WHEN {} = $1 THEN txid_status($2::text::bigint) END",
                     server_life),
         {Datum::of_text(parts[1]), Datum::of_text(parts[0])}},
        deadline);
    if (status.at(0, 0).is_null()) return std::nullopt;
    if (status.at(0, 0).text != "in progress") return status.at(0, 0).text == "committed";
    throw Error(ErrorKind::transient,
                fmt::format("The transaction {} of an earlier poll is still open.", parts[0]));
  }

  std::string storage_stamp(Connection& connection, std::span<const std::int64_t> relations,
                            const Deadline& deadline) const override {
    const Datum oids = Datum::of_text(fmt::format("{{{}}}", fmt::join(relations, ",")));
    const Page stamp = connection.query({stamp_of_relations, {oids}}, deadline);
    return stamp.empty() ? "" : Hash::of(stamp.at(0, 0).text).hex();
  }

  bool has_row_locks() const override { return true; }
  bool undo_frees_locks() const override { return true; }
  bool has_blocks() const override { return true; }

  /// DO takes no parameters, so the values are bound into settings that the block reads.
  void run_block(Connection& connection, std::span<const std::string> pieces, const Tuple& values,
                 const Deadline& deadline) const override {
    Statement hand_over;
    std::vector<std::string> setters;
    std::string body = pieces.front();
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].view().is_null()) {
        body += "NULL";
      } else {
        hand_over.parameters.push_back(values[i]);
        const std::size_t number = hand_over.parameters.size();
        const std::string_view type = type_in_block(values[i]);
        setters.push_back(
            fmt::format("set_config('rowcall.p{0}', ${0}::{1}::text, true)", number, type));
        body += fmt::format("(current_setting('rowcall.p{}')::{})", number, type);
      }
      body += pieces[i + 1];
    }
    hand_over.sql = "SELECT " + join(setters, ", ");
    if (!setters.empty()) connection.query(hand_over, deadline);

    std::string tag = "$rowcall$";
    while (body.find(tag) != std::string::npos) tag.insert(1, "_");
    connection.execute({fmt::format("DO {0} {1}; {0}", tag, body)}, deadline);
  }

  std::map<std::string, std::int64_t> changes_so_far(Connection& connection,
                                                     const Deadline& deadline) const override {
    const Page counts = connection.query({R"(
      SELECT coalesce(pg_partition_root(oid), oid::regclass)::text, sum(changes)
      FROM (SELECT oid, pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)
            FROM pg_class WHERE relkind = 'r' AND relnamespace <> 'pg_catalog'::regnamespace
              AND relpersistence <> 't') tables (oid, changes)
      WHERE changes > 0 GROUP BY 1)"},
                                         deadline);
    std::map<std::string, std::int64_t> changes;
    for (std::size_t row = 0; row < counts.size(); ++row) {
      changes.emplace(counts.at(row, 0).text,
                      parse_number<std::int64_t>(counts.at(row, 1).text).value());
    }
    return changes;
  }
};

}  // namespace

const Idioms& PostgresDialect::idioms() const {
  static const PostgresIdioms idioms;
  return idioms;
}

}  // namespace rowcall::db::postgres
