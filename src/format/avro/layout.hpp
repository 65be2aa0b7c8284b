#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/value.hpp"
#include "format/avro/options.hpp"

namespace rowcall::format::avro {

/// One of the types of a field's union.
enum class Branch : std::uint8_t {
  boolean,
  integer,
  floating,
  string,
  bytes,
  decimal,
  uuid,
  date,
  time_micros,
  timestamp_micros,
  timestamp_nanos,
  local_timestamp_micros,
  local_timestamp_nanos,
  record,
  records,
};

/// The most digits of a `decimal`: those of PostgreSQL's widest, with a negative scale.
inline constexpr int most_decimal_digits = 2000;

/// How a column is written. Every field is a union that starts with null, which is its default, so
/// adding or dropping any column is a compatible change.
struct Slot {
  /// The column's name, and the one for errors, which starts with those of its parents.
  std::string column;
  std::string path;
  Type declared = Type::null;
  /// Those after null, with the column's own type first.
  std::vector<Branch> branches;
  int precision = 0;
  int scale = 0;
  /// The fields of a record, or of each of the records.
  std::vector<Slot> fields;
};

std::vector<Slot> slots_for(const Columns& columns, const Options& options);

/// The schema of a record with these fields, as JSON: on one line, or laid out with `indent`.
std::string schema_text(const std::vector<Slot>& slots, const Options& options, int indent = -1);

}  // namespace rowcall::format::avro
