#include "format/avro/layout.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <set>

#include "format/body.hpp"

namespace rowcall::format::avro {
namespace {

using Schema = nlohmann::ordered_json;
using Trait = Column::Trait;

/// For numbers that have a scale but no declared precision. Most consumers stop at this many.
constexpr int usual_digits = 38;

struct Naming {
  std::string_view type;
  std::string_view logical_type;
};

/// In the order of Branch.
constexpr std::array<Naming, 15> namings{{
    {"boolean"},
    {"long"},
    {"double"},
    {"string"},
    {"bytes"},
    {"bytes", "decimal"},
    {"string", "uuid"},
    {"int", "date"},
    {"long", "time-micros"},
    {"long", "timestamp-micros"},
    {"long", "timestamp-nanos"},
    {"long", "local-timestamp-micros"},
    {"long", "local-timestamp-nanos"},
    {"record"},
    {"array"},
}};

const Naming& naming_of(Branch branch) { return namings.at(static_cast<std::size_t>(branch)); }

Branch own_branch(const Column& column) {
  if (column.shape == Column::Shape::record) return Branch::record;
  if (column.shape == Column::Shape::list_of_records) return Branch::records;
  const bool nanos = column.trait == Trait::nanoseconds;
  switch (column.type) {
    case Type::boolean:
      return Branch::boolean;
    case Type::integer:
      return column.trait == Trait::unsigned_64 ? Branch::decimal : Branch::integer;
    case Type::decimal:
      return column.scale && std::max(column.precision, *column.scale) <= most_decimal_digits
                 ? Branch::decimal
                 : Branch::string;
    case Type::floating:
      return Branch::floating;
    case Type::binary:
      return Branch::bytes;
    case Type::date:
      return Branch::date;
    case Type::time:
      return nanos ? Branch::string : Branch::time_micros;
    case Type::timestamp:
      return nanos ? Branch::local_timestamp_nanos : Branch::local_timestamp_micros;
    case Type::zoned_timestamp:
      return nanos ? Branch::timestamp_nanos : Branch::timestamp_micros;
    default:
      return column.trait == Trait::uuid ? Branch::uuid : Branch::string;
  }
}

std::vector<Branch> branches_for(const Column& column, bool keeps_outliers) {
  if (column.type == Type::null)
    return {Branch::boolean, Branch::integer, Branch::floating, Branch::string, Branch::bytes};

  std::vector<Branch> branches{own_branch(column)};
  // A union may hold each type once, whatever its logical type.
  const auto add = [&](Branch more) {
    if (naming_of(more).type != naming_of(branches.front()).type) branches.push_back(more);
  };
  if (!keeps_outliers) return branches;
  if (column.trait == Trait::loose) {
    for (const Branch more : {Branch::integer, Branch::floating, Branch::string, Branch::bytes})
      add(more);
  } else if (column.type != Type::integer && !naming_of(branches.front()).logical_type.empty()) {
    add(Branch::string);
  }
  return branches;
}

std::vector<Slot> slots_under(const std::string& prefix, const Columns& columns,
                              const Options& options) {
  std::vector<Slot> slots;
  for (const Column& column : visible(columns)) {
    const std::string path = prefix + column.name;
    const int scale = column.type == Type::decimal ? column.scale.value_or(0) : 0;
    const bool is_sized = column.type == Type::decimal && column.precision > 0;
    slots.push_back({.column = column.name,
                     .path = path,
                     .declared = column.type,
                     .branches = branches_for(column, options.keeps_outliers),
                     .precision = std::max(is_sized ? column.precision : usual_digits, scale),
                     .scale = scale,
                     .fields = slots_under(path + '.', column.fields, options)});
  }
  return slots;
}

class SchemaWriter {
 public:
  /// Adds `_` to `name` if a type has it already.
  Schema record(std::string name, const std::vector<Slot>& slots) {
    while (!taken_.insert(name).second) name += '_';
    Schema fields = Schema::array();
    for (const Slot& slot : slots) {
      const std::string field_name = escaped_name(slot.column);
      Schema types = Schema::array({"null"});
      for (const Branch branch : slot.branches)
        types.push_back(type(branch, slot, name + '_' + field_name));
      Schema field{{"name", field_name}, {"type", std::move(types)}, {"default", nullptr}};
      if (field_name != slot.column) field["doc"] = slot.column;
      fields.push_back(std::move(field));
    }
    return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
  }

 private:
  Schema type(Branch branch, const Slot& slot, const std::string& record_name) {
    if (branch == Branch::record) return record(record_name, slot.fields);
    if (branch == Branch::records)
      return {{"type", "array"}, {"items", record(record_name, slot.fields)}};
    const Naming& naming = naming_of(branch);
    if (naming.logical_type.empty()) return naming.type;
    Schema schema{{"type", naming.type}, {"logicalType", naming.logical_type}};
    if (branch == Branch::decimal)
      schema.update(Schema{{"precision", slot.precision}, {"scale", slot.scale}});
    return schema;
  }

  std::set<std::string> taken_{"null",  "boolean", "int",   "long",
                               "float", "double",  "bytes", "string"};
};

}  // namespace

std::vector<Slot> slots_for(const Columns& columns, const Options& options) {
  return slots_under("", columns, options);
}

std::string schema_text(const std::vector<Slot>& slots, const Options& options, int indent) {
  Schema schema{{"type", "record"}, {"name", options.name}, {"namespace", options.space}};
  schema.update(SchemaWriter().record(options.name, slots));
  return schema.dump(indent);
}

}  // namespace rowcall::format::avro
