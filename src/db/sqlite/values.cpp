#include "db/sqlite/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/json_view.hpp"
#include "core/text.hpp"

namespace rowcall::db::sqlite {
namespace {

/// Enough for any double without an exponent.
constexpr std::size_t number_room = 400;
constexpr int max_scale = 1000;

/// The first word that a declared type holds decides. SQLite's own rules of affinity come first.
constexpr std::array<std::pair<std::string_view, Type>, 15> type_words{{
    {"int", Type::integer},
    {"char", Type::text},
    {"clob", Type::text},
    {"text", Type::text},
    {"blob", Type::binary},
    {"real", Type::floating},
    {"floa", Type::floating},
    {"doub", Type::floating},
    {"bool", Type::boolean},
    {"json", Type::json},
    {"dec", Type::decimal},
    {"numeric", Type::decimal},
    {"money", Type::decimal},
    {"date", Type::text},
    {"time", Type::text},
}};

/// Ends a decimal that was written from `start` on, with zeros up to its column's scale.
Type pad_decimal(Bytes& out, std::size_t start, const Column& column) {
  const std::string_view digits = out.view(start, out.size());
  const std::size_t point = digits.find('.');
  int scale = point == std::string_view::npos ? 0 : static_cast<int>(digits.size() - point - 1);
  for (; scale < column.scale.value_or(0); ++scale) out.append(scale == 0 ? ".0" : "0");
  return Type::decimal;
}

template <typename... Number>
void write_number(Bytes& out, Number... number) {
  char* at = out.room(number_room);
  out.end_at(std::to_chars(at, at + number_room, number...).ptr);
}

Type write_cell(Bytes& out, sqlite3_value* value, const Column& column) {
  const auto bytes_at = [value](const void* start) {
    return std::string_view(static_cast<const char*>(start), sqlite3_value_bytes(value));
  };
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return write_integer(out, sqlite3_value_int64(value), column);
    case SQLITE_FLOAT:
      return write_real(out, sqlite3_value_double(value), column);
    case SQLITE_BLOB:
      out.append(bytes_at(sqlite3_value_blob(value)));
      return Type::binary;
    case SQLITE_TEXT: {
      const std::string_view text = bytes_at(sqlite3_value_text(value));
      out.append(text);
      return column.type == Type::json && is_json(text) ? Type::json : Type::text;
    }
    default:
      return Type::null;
  }
}

std::string_view without_padding(std::string_view decimal) {
  if (decimal.find('.') == std::string_view::npos) return decimal;
  decimal = decimal.substr(0, decimal.find_last_not_of('0') + 1);
  if (decimal.ends_with('.')) decimal.remove_suffix(1);
  return decimal;
}

/// The double that stands for a number, unless it would lose digits or, as NaN does, become NULL.
std::optional<double> as_real(Value value) {
  const auto real = parse_number<double>(value.text);
  if (!real || std::isnan(*real)) return std::nullopt;
  if (value.type == Type::floating || std::isinf(*real)) return real;
  std::array<char, number_room> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), *real, std::chars_format::fixed).ptr;
  return std::string_view(digits.data(), end) == without_padding(value.text) ? real : std::nullopt;
}

}  // namespace

Column declared_column(const char* name, const char* declaration) {
  Column column{.name = name};
  const std::string declared = lower_case(declaration == nullptr ? "" : declaration);
  const auto* match = std::ranges::find_if(
      type_words, [&](const auto& word) { return declared.find(word.first) != std::string::npos; });
  if (match != type_words.end()) {
    column.type = match->second;
    column.trait = Column::Trait::loose;
  }

  // No declared length is enforced, so there is no precision to promise.
  const std::size_t comma = declared.find(',');
  if (column.type == Type::decimal && comma != std::string::npos) {
    const auto scale = parse_number<int>(trim(split(declared.substr(comma + 1), ")").front()));
    if (scale && *scale >= 0 && *scale <= max_scale) column.scale = scale;
  }
  return column;
}

Type write_integer(Bytes& out, std::int64_t number, const Column& column) {
  if (column.type == Type::boolean && (number == 0 || number == 1)) {
    out.append(number == 1 ? "true" : "false");
    return Type::boolean;
  }
  const std::size_t start = out.size();
  write_number(out, number);
  return column.type == Type::decimal ? pad_decimal(out, start, column) : Type::integer;
}

Type write_real(Bytes& out, double number, const Column& column) {
  const Type type = column.type == Type::decimal ? Type::decimal : Type::floating;
  const std::size_t start = out.size();
  if (std::isinf(number)) {
    out.append(number < 0 ? "-Infinity" : "Infinity");
  } else if (type == Type::decimal) {
    write_number(out, number, std::chars_format::fixed);
    pad_decimal(out, start, column);
  } else {
    write_number(out, number);
  }
  return type;
}

Columns columns_of(sqlite3_stmt* statement) {
  Columns columns;
  for (int i = 0; i < sqlite3_column_count(statement); ++i) {
    columns.push_back(
        declared_column(sqlite3_column_name(statement, i), sqlite3_column_decltype(statement, i)));
  }
  return columns;
}

void read_row(sqlite3_stmt* statement, Page& page) {
  int index = 0;
  for (const Column& column : page.columns()) {
    page.end_cell(write_cell(page.arena(), sqlite3_column_value(statement, index++), column));
  }
}

bool keeps_number(Value value) {
  return parse_number<std::int64_t>(without_padding(value.text)) || as_real(value);
}

int bind_value(sqlite3_stmt* statement, int number, Value value) {
  if (value.is_null()) return sqlite3_bind_null(statement, number);
  if (value.type == Type::boolean) {
    return sqlite3_bind_int(statement, number, value.text == "true" ? 1 : 0);
  }
  if (value.type == Type::integer || value.type == Type::decimal) {
    if (const auto whole = parse_number<std::int64_t>(without_padding(value.text))) {
      return sqlite3_bind_int64(statement, number, *whole);
    }
  }
  if (const auto real = value.is_number() ? as_real(value) : std::nullopt) {
    return sqlite3_bind_double(statement, number, *real);
  }
  // A null pointer would bind NULL.
  const char* bytes = value.text.empty() ? "" : value.text.data();
  return value.type == Type::binary
             ? sqlite3_bind_blob64(statement, number, bytes, value.text.size(), SQLITE_TRANSIENT)
             : sqlite3_bind_text64(statement, number, bytes, value.text.size(), SQLITE_TRANSIENT,
                                   SQLITE_UTF8);
}

}  // namespace rowcall::db::sqlite
