#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/postgres/dialect.hpp"
#include "db/postgres/errors.hpp"

namespace rowcall::db::postgres {
namespace {

/// Everything that rows can be selected from.
constexpr std::string_view with_relations = R"(
  WITH relations AS (
    SELECT c.oid, nspname, relname, relkind, format('%I.%I', nspname, relname) AS name,
           has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
             AS readable
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'))";

/// The relation that SQL takes a name for, found by the catalogue's index. See `best_matches`.
constexpr std::string_view exact_match = R"(
  SELECT oid, name, nspname, relname, relkind IN ('v', 'm') FROM relations
  WHERE relname = $2::name AND readable
    AND CASE WHEN $1::name = '' THEN pg_table_is_visible(oid) ELSE nspname = $1 END)";

/// The best matches for a name: $1 and $2 are its schema and table as SQL reads them, and $3 is
/// the name as typed. `to_regclass` would fail on some names rather than find nothing.
constexpr std::string_view best_matches = R"(,
  matches AS (
    SELECT *, CASE
      WHEN relname = $2::name AND CASE WHEN $1::name = '' THEN pg_table_is_visible(oid)
                                       ELSE nspname = $1 END THEN 1
      WHEN nspname || '.' || relname = $3::text THEN 2
      WHEN relname::text = $3 AND pg_table_is_visible(oid) THEN 2
      WHEN lower(nspname || '.' || relname) = lower($3 COLLATE "C") THEN 3
      WHEN lower(relname) = lower($3 COLLATE "C") AND pg_table_is_visible(oid) THEN 3 END AS rank
    FROM relations)
  SELECT oid, name, nspname, relname, relkind IN ('v', 'm') FROM matches
  WHERE rank = (SELECT min(rank) FROM matches) AND readable ORDER BY name)";

/// From version 18, a column that is NOT NULL may still hold the NULLs that it had before.
constexpr const char* readable_columns = R"(
  SELECT attname, attnotnull AND NOT EXISTS (
    SELECT FROM pg_constraint
    WHERE conrelid = attrelid AND contype = 'n' AND conkey[1] = attnum AND NOT convalidated)
  FROM pg_attribute
  WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
    AND has_column_privilege(attrelid, attnum, 'SELECT')
  ORDER BY attnum)";

/// An index does not reach into a table's inheritance children, though a SELECT does.
constexpr const char* unique_indexes = R"(
  SELECT indisprimary,
         ARRAY(SELECT attname FROM unnest(indkey::int2[]) WITH ORDINALITY k (attnum, place)
               JOIN pg_attribute a ON attrelid = indrelid AND a.attnum = k.attnum
               WHERE place <= indnkeyatts ORDER BY place)
  FROM pg_index JOIN pg_class c ON c.oid = indrelid
  WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND (relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = indrelid))
  ORDER BY indisprimary DESC, indnkeyatts, indexrelid)";

/// A key that points to a partitioned table has a copy for each partition, which is left out.
constexpr const char* foreign_keys = R"(
  SELECT own.names, format('%I.%I', nspname, relname), own.targets
  FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid
  JOIN pg_namespace n ON n.oid = relnamespace,
  LATERAL (SELECT array_agg(a.attname ORDER BY place), array_agg(b.attname ORDER BY place)
           FROM unnest(conkey, confkey) WITH ORDINALITY pair (here, there, place)
           JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = here
           JOIN pg_attribute b ON b.attrelid = confrelid AND b.attnum = there) own (names, targets)
  WHERE conrelid = $1 AND contype = 'f' AND NOT EXISTS (
    SELECT FROM pg_constraint parent WHERE parent.oid = k.conparentid AND parent.conrelid = $1)
  ORDER BY conname)";

Page matches_for(Connection& connection, std::string_view name, const Deadline& deadline) {
  std::vector<std::string> parts = name_parts(name);
  if (parts.size() == 1) parts.insert(parts.begin(), "");
  if (parts.size() != 2) parts = {"", ""};
  Tuple names{Datum::of_text(parts[0]), Datum::of_text(parts[1])};
  Page exact =
      connection.query({fmt::format("{}{}", with_relations, exact_match), names}, deadline);
  if (!exact.empty()) return exact;
  names.push_back(Datum::of_text(name));
  return connection.query({fmt::format("{}{}", with_relations, best_matches), names}, deadline);
}

Columns typed_columns(Connection& connection, const Table& table, const Page& listed,
                      const Deadline& deadline) {
  std::vector<std::string> names = texts_of(listed, 0);
  std::ranges::transform(names, names.begin(), double_quoted);
  Columns columns;
  try {
    columns = connection.describe(fmt::format("SELECT {} FROM {}", join(names, ", "), table.sql),
                                  deadline);
  } catch (const Error& error) {
    if (error.code() != undefined_column && error.code() != undefined_table) throw;
    // The catalogue has only just listed them. A caller must not settle for having no table.
    throw Error(ErrorKind::transient,
                fmt::format("{} was altered while its columns were being looked up.", table.name));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].nullable = listed.at(i, 1).text != "true";
  }
  return columns;
}

/// A key with a column that this login may not read is of no use to it.
void add_unique_keys(Table& table, const Page& indexes) {
  const std::vector<std::string> names = column_names(table.columns);
  const auto readable = [&](const std::string& name) {
    return std::ranges::count(names, name) > 0;
  };
  for (std::size_t row = 0; row < indexes.size(); ++row) {
    std::vector<std::string> key = texts_of(indexes.at(row, 1));
    if (!std::ranges::all_of(key, readable)) continue;
    if (indexes.at(row, 0).text == "true") table.primary_key = key;
    table.unique_keys.push_back(std::move(key));
  }
}

}  // namespace

Table PostgresDialect::table(Connection& connection, std::string_view name,
                             const Deadline& deadline) const {
  const Page found = matches_for(connection, name, deadline);
  if (found.empty()) no_such_table(name);
  if (found.size() > 1) {
    throw Error(ErrorKind::bad_setup, fmt::format("The name {} fits several tables. Write {}.",
                                                  name, join(texts_of(found, 1), " or ")));
  }
  const auto about = [&](const char* sql) {
    return connection.query({sql, {Datum::of(found.at(0, 0))}}, deadline);
  };
  Table table{.name = std::string(found.at(0, 1).text),
              .sql = quote(found.at(0, 2).text) + "." + quote(found.at(0, 3).text),
              .is_view = found.at(0, 4).text == "true"};
  table.columns = typed_columns(connection, table, about(readable_columns), deadline);
  add_unique_keys(table, about(unique_indexes));
  const Page keys = about(foreign_keys);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    table.foreign_keys.push_back(
        {texts_of(keys.at(row, 0)), std::string(keys.at(row, 1).text), texts_of(keys.at(row, 2))});
  }
  return table;
}

std::vector<std::string> PostgresDialect::table_names(Connection& connection,
                                                      const Deadline& deadline) const {
  constexpr std::string_view readable_names = R"(
    SELECT name FROM relations
    WHERE readable AND nspname NOT IN ('pg_catalog', 'information_schema')
    ORDER BY nspname, relname)";
  return texts_of(connection.query({fmt::format("{}{}", with_relations, readable_names)}, deadline),
                  0);
}

std::multimap<std::string, std::string> PostgresDialect::partitions(
    Connection& connection, const Deadline& deadline) const {
  constexpr std::string_view ancestors = R"(
    SELECT part.name, whole.name
    FROM relations part, pg_catalog.pg_partition_ancestors(part.oid) ancestor, relations whole
    WHERE whole.oid = ancestor.relid AND whole.oid <> part.oid AND whole.readable)";
  const Page pairs = connection.query({fmt::format("{}{}", with_relations, ancestors)}, deadline);
  std::multimap<std::string, std::string> wholes;
  for (std::size_t row = 0; row < pairs.size(); ++row)
    wholes.emplace(pairs.at(row, 0).text, pairs.at(row, 1).text);
  return wholes;
}

}  // namespace rowcall::db::postgres
