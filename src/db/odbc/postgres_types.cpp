#include "db/odbc/postgres_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace rowcall::db::odbc {
namespace {

/// The server's names, and then the driver's own.
constexpr std::array<std::pair<std::string_view, Type>, 20> postgres_names{{
    {"bool", Type::boolean},
    {"bytea", Type::binary},
    {"int2", Type::integer},
    {"int4", Type::integer},
    {"int8", Type::integer},
    {"oid", Type::integer},
    {"numeric", Type::decimal},
    {"money", Type::decimal},
    {"float4", Type::floating},
    {"float8", Type::floating},
    {"json", Type::json},
    {"jsonb", Type::json},
    {"date", Type::date},
    {"time", Type::time},
    {"timetz", Type::time},
    {"timestamp", Type::timestamp},
    {"timestamptz", Type::zoned_timestamp},
    {"serial", Type::integer},
    {"bigserial", Type::integer},
    {"timestamp without time zone", Type::timestamp},
}};

/// Longer values take a second call each.
constexpr std::size_t usual_room = 512;
constexpr std::size_t scalar_room = 48;

Type append_bigint(std::string_view bytes, Bytes& out) {
  std::int64_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  char* at = out.room(scalar_room);
  out.end_at(std::to_chars(at, at + scalar_room, number).ptr);
  return Type::integer;
}

Type append_bit(std::string_view bit, Bytes& out) {
  out.append(bit.front() == 0 ? "false" : "true");
  return Type::boolean;
}

Type append_bytes(std::string_view bytes, Bytes& out) {
  out.append(bytes);
  return Type::binary;
}

/// The driver looks an encoding up by name for each value that it gives as text, but not as a
/// number.
Field field_of(const std::shared_ptr<const postgres::Codec>& codec) {
  const Type type = codec->type();
  if (type == Type::integer) return {SQL_C_SBIGINT, sizeof(std::int64_t), append_bigint};
  if (type == Type::boolean) return {SQL_C_BIT, 1, append_bit};
  if (type == Type::binary) return {SQL_C_BINARY, usual_room, append_bytes};
  return {SQL_C_CHAR, type == Type::text || type == Type::json ? usual_room : scalar_room,
          [codec, type](std::string_view text, Bytes& out) {
            codec->decode(text, out);
            return type;
          }};
}

}  // namespace

postgres::Codec PostgresType::codec() const {
  const auto* known =
      std::ranges::find(postgres_names, base, [](auto& name) { return name.first; });
  const Type type = known == postgres_names.end() ? Type::text : known->second;
  if (!is_array) return postgres::Codec(type, delimiter);
  return postgres::Codec::array_of(std::make_shared<const postgres::Codec>(type, delimiter));
}

std::string PostgresType::cast() const {
  if (base == "money") return is_array ? "::numeric[]" : "::numeric";
  if (is_array) return "";
  // The types are remembered, and this keeps a column that has since become text from passing.
  if (base == "json" || base == "jsonb") return "::" + base;
  return base == "uuid" || base == "date" || base.starts_with("timestamp") ? "::text" : "";
}

void PostgresType::add_to(Columns& columns, std::vector<Field>& fields,
                          const Described& described) const {
  const auto reading = std::make_shared<const postgres::Codec>(codec());
  Column& column = columns.emplace_back(Column{.name = described.name, .type = reading->type()});
  if (!is_array && base == "uuid") column.trait = Column::Trait::uuid;
  const bool sized = !is_array && described.size > 0 && described.size <= INT32_MAX;
  if (sized && (base == "varchar" || base == "bpchar" || base == "numeric"))
    column.precision = static_cast<int>(described.size);
  // A negative scale reaches the driver as a large one.
  if (sized && base == "numeric" && described.digits <= column.precision)
    column.scale = described.digits;
  if (base == "numeric" && !column.scale) column.precision = 0;

  fields.push_back(field_of(reading));
}

Layout uncast_layout(Query& query, std::vector<std::size_t>& cursors) {
  Columns columns;
  Layout layout;
  for (const Described& described : describe_columns(query)) {
    const PostgresType type{column_text(query, columns.size(), SQL_DESC_TYPE_NAME)};
    if (!type.cast().empty()) {
      throw Error(ErrorKind::bad_setup,
                  fmt::format("{} gives column '{}' from a procedure or cursor as {}, which the "
                              "ODBC driver would change. Cast it to text there, or use a "
                              "postgresql:// URL.",
                              query.link().who(), described.name, type.base));
    }
    if (type.base == "refcursor") cursors.push_back(columns.size());
    type.add_to(columns, layout.fields, described);
  }
  layout.columns = std::make_shared<const Columns>(std::move(columns));
  return layout;
}

}  // namespace rowcall::db::odbc
