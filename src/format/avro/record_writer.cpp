#include "format/avro/record_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/field.hpp"
#include "core/json_text.hpp"
#include "core/json_view.hpp"
#include "core/text.hpp"
#include "format/avro/numbers.hpp"
#include "format/avro/times.hpp"

namespace rowcall::format::avro {
namespace {

/// The number of every union's first branch.
constexpr char null_branch = 0;

[[noreturn]] void refuse_value(const Slot& slot, std::string_view problem) {
  throw Error(ErrorKind::bad_data, fmt::format("Column '{}' {}", slot.path, problem));
}

bool write_count(Bytes& out, std::optional<std::int64_t> count) {
  if (count) write_long(out, *count);
  return count.has_value();
}

void write_string(Bytes& out, const Slot& slot, std::string_view text) {
  unsigned char seen = 0;
  for (const char byte : text) seen |= static_cast<unsigned char>(byte);
  if (seen >= 0x80U && !is_utf8(text)) refuse_value(slot, "holds text that is not UTF-8.");
  write_bytes(out, text);
}

std::optional<double> as_double(const Slot& slot, Value value) {
  // JSON makes a nested float look like any number.
  if (slot.declared == Type::floating && value.is_number()) return parse_number<double>(value.text);
  // A computed decimal stays one, however few its digits.
  const bool may_be_float =
      value.type == Type::floating || (value.type == Type::decimal && slot.declared != Type::null);
  return may_be_float ? exact_double(value.text) : std::nullopt;
}

}  // namespace

void RecordWriter::write(Bytes& out, const Page& page, std::size_t row) {
  for (std::size_t i = 0; i < slots_.size(); ++i) write_field(out, slots_[i], page.at(row, i));
}

void RecordWriter::write_field(Bytes& out, const Slot& slot, Value value) {
  if (value.is_null()) return out.append(null_branch);
  const std::size_t begin = out.size();
  for (std::size_t i = 0; i < slot.branches.size(); ++i) {
    write_long(out, static_cast<std::int64_t>(i + 1));
    if (write_as(slot.branches[i], out, slot, value)) return;
    out.truncate(begin);
  }
  // Its text is exact too.
  const auto string = std::ranges::find(slot.branches, Branch::string);
  if (string == slot.branches.end() || value.type == Type::binary) {
    refuse_value(slot, fmt::format("holds a value of type {} that its Avro type cannot hold "
                                   "exactly.",
                                   type_name(value.type)));
  }
  write_long(out, string - slot.branches.begin() + 1);
  write_string(out, slot, value.text);
}

bool RecordWriter::write_as(Branch branch, Bytes& out, const Slot& slot, Value value) {
  const bool is_declared = value.type == slot.declared;
  switch (branch) {
    case Branch::boolean:
      out.append(value.text == "true" ? '\1' : '\0');
      return value.type == Type::boolean;
    case Branch::integer:
      return value.type == Type::integer &&
             write_count(out, parse_number<std::int64_t>(value.text));
    case Branch::floating: {
      const std::optional<double> number = as_double(slot, value);
      if (number) write_double(out, *number);
      return number.has_value();
    }
    case Branch::string:
    case Branch::uuid: {
      // A decimal of any size is held as its text.
      const bool is_own = is_declared || (slot.declared == Type::decimal && value.is_number());
      if (value.type != Type::text && (!is_own || branch != slot.branches.front())) return false;
      write_string(out, slot, value.text);
      return true;
    }
    case Branch::bytes:
      if (value.type == Type::binary) write_bytes(out, value.text);
      return value.type == Type::binary;
    case Branch::decimal:
      return value.is_number() && write_decimal(out, value.text, slot.precision, slot.scale);
    case Branch::date:
      return is_declared && write_count(out, count_days(value.text));
    case Branch::time_micros:
      return is_declared && write_count(out, count_time(value.text, micros_per_second));
    case Branch::timestamp_micros:
    case Branch::local_timestamp_micros:
      return is_declared && write_count(out, count_timestamp(value.text, micros_per_second));
    case Branch::timestamp_nanos:
    case Branch::local_timestamp_nanos:
      return is_declared && write_count(out, count_timestamp(value.text, nanos_per_second));
    case Branch::record:
      return write_record(out, slot, value);
    case Branch::records:
      return write_records(out, slot, value);
  }
  return false;
}

/// A record of known shape has its members in the order of its fields.
bool RecordWriter::write_record(Bytes& out, const Slot& slot, Value value) {
  JsonWalker members(value.type == Type::json ? value.text : "");
  if (!members.is_object()) return false;
  bool has_member = members.next();
  for (const Slot& field : slot.fields) {
    if (has_member && members.name() == field.column) {
      write_field(out, field, nested_value(members.value(), field.declared, restored_));
      has_member = members.next();
    } else {
      out.append(null_branch);
    }
  }
  if (has_member)
    refuse_value(slot, fmt::format("holds an unexpected field '{}'.", members.name()));
  return true;
}

/// Each record is a block of its own, which spares counting them first.
bool RecordWriter::write_records(Bytes& out, const Slot& slot, Value value) {
  JsonWalker items(value.type == Type::json ? value.text : "");
  if (!items.is_array()) return false;
  while (items.next()) {
    write_long(out, 1);
    if (!write_record(out, slot, items.value())) return false;
  }
  write_long(out, 0);
  return true;
}

}  // namespace rowcall::format::avro
