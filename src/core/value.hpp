#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rowcall {

/// Every value is held as its exact text, in one form whatever database it came from.
/// The numbers are stored in the state: add at the end.
enum class Type : std::uint8_t {
  null,
  boolean,          ///< `true` or `false`.
  integer,          ///< A JSON integer of any length.
  decimal,          ///< A JSON number with no exponent, `NaN`, `Infinity` or `-Infinity`.
  floating,         ///< A JSON number, `NaN`, `Infinity` or `-Infinity`.
  text,             ///< Meant to be UTF-8, which formats check.
  binary,           ///< The bytes themselves.
  date,             ///< `2024-03-31`. This and the timestamps may be `infinity` or `-infinity`.
  time,             ///< `00:30:00.25`, with a zone only if one is stored.
  timestamp,        ///< `2024-03-31T00:30:00.25`.
  zoned_timestamp,  ///< `2024-03-31T00:30:00.25Z`, always in UTC.
  json,             ///< A valid JSON text. Arrays, children and nested records are held so too.
  absent,           ///< A field that this record lacks, though others on its page have it.
};

std::string_view type_name(Type type);

/// A view of one value; whatever holds the bytes must outlive it.
struct Value {
  Type type = Type::null;
  std::string_view text;

  bool is_null() const { return type == Type::null || type == Type::absent; }
  bool is_number() const {
    return type == Type::integer || type == Type::decimal || type == Type::floating;
  }
  bool operator==(const Value&) const = default;
};

/// A value that owns its bytes.
struct Datum {
  Type type = Type::null;
  std::string text;

  static Datum of(Value value) { return {value.type, std::string(value.text)}; }
  static Datum of(std::int64_t number) { return {Type::integer, std::to_string(number)}; }
  static Datum of_text(std::string_view text) { return {Type::text, std::string(text)}; }

  Value view() const { return {type, text}; }
  bool operator==(const Datum&) const = default;
};

using Tuple = std::vector<Datum>;

/// For people: `NULL`, `7`, or `2024-03-31, 7`. Binary is Base64, and long text is cut.
std::string display(Value value);
std::string display(const Tuple& values);

struct Column {
  /// How a `json` column is built, where that is known.
  enum class Shape : std::uint8_t { unknown, record, list_of_records };
  /// What `type` does not tell of the values, for formats that have types of their own.
  enum class Trait : std::uint8_t {
    none,
    loose,        ///< The type is not enforced: a cell may have any other.
    uuid,         ///< A text that is a UUID.
    unsigned_64,  ///< An integer that may not fit 64 bits with a sign.
    nanoseconds,  ///< A time or timestamp with more than six digits after the point.
  };

  std::string name;
  /// What the column is declared to hold; `null` if it may hold anything. A cell's own type counts.
  Type type = Type::null;
  bool nullable = true;
  /// Most characters of a text, or digits of a decimal; 0 if there is no limit or none is known.
  int precision = 0;
  /// Digits after a decimal's point, if fixed.
  std::optional<int> scale;
  Shape shape = Shape::unknown;
  /// The fields of each record, if `shape` says that there are records.
  std::vector<Column> fields;
  /// Settings and scripts can name it, but it is no part of a message. Such columns come last.
  bool hidden = false;
  Trait trait = Trait::none;

  bool operator==(const Column&) const = default;
};

using Columns = std::vector<Column>;

/// The column named exactly `name`, else the only one that differs from it in letter case alone.
std::optional<std::size_t> find_column(const Columns& columns, std::string_view name);

/// As `find_column`, but throws `bad_setup`: "`owner` has no column 'x'. Did you mean 'y'?"
std::size_t require_column(const Columns& columns, std::string_view name, std::string_view owner);
std::vector<std::size_t> require_columns(const Columns& columns, std::span<const std::string> names,
                                         std::string_view owner);

std::vector<std::string> column_names(const Columns& columns);

}  // namespace rowcall
