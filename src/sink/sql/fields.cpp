#include "sink/sql/fields.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/json_view.hpp"

namespace rowcall::sink::sql {
namespace {

enum EventPart : std::uint8_t { event_object, event_verb, event_key, event_data };

std::vector<std::string> visible_names(const Columns& columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (!column.hidden) names.push_back(column.name);
  }
  return names;
}

bool are_events(const Columns& columns) {
  return visible_names(columns) == std::vector<std::string>{"object", "verb", "key", "data"};
}

}  // namespace

Fields::Fields(const Options& options, const Columns& records,
               std::span<const std::string> parameters)
    : options_(options),
      columns_(records),
      unwraps_(options.mode == Options::Mode::upsert && are_events(records)) {
  for (const std::string& name : parameters)
    parameters_.push_back(Field::require(name, nullptr, records, "The sink's statement"));
  if (options.mode != Options::Mode::upsert) return;
  const bool has_one_table = options.tables.contains("");
  if (!has_one_table && !unwraps_) {
    throw Error(ErrorKind::bad_setup,
                "The sink's 'tables' needs events as an events source gives them: with the fields "
                "object, verb, key and data. Use 'table' for other records.");
  }
  if (has_one_table && unwraps_ && records[event_data].shape != Column::Shape::record) {
    throw Error(ErrorKind::bad_setup,
                "These events may be of several objects, whose keys would meet in the sink's one "
                "table. Give each object's table in 'tables'.");
  }
}

std::vector<Shape> Fields::usual_shapes() const {
  if (options_.mode == Options::Mode::statement) return {};
  if (!unwraps_) return {{.names = visible_names(columns_)}};
  if (!options_.tables.contains("")) return {};
  std::vector<Shape> shapes{{.names = visible_names(columns_[event_data].fields)}};
  if (options_.applies_deletes)
    shapes.push_back({.deletes = true, .names = column_names(columns_[event_key].fields)});
  return shapes;
}

template <typename Part, typename Given>
void Fields::set(Part& part, const Given& given) {
  if (part == given) return;
  part = given;
  changed_ = true;
}

void Fields::add(std::string_view name, Value value) {
  const std::size_t field = values_.size();
  if (field == shape_.names.size()) {
    shape_.names.emplace_back();
    changed_ = true;
  }
  set(shape_.names[field], name);
  values_.add(value);
}

bool Fields::read(const Page& records, std::size_t record, bool is_delete) {
  values_.truncate(0);
  if (options_.mode == Options::Mode::statement) {
    for (const Field& field : parameters_) add({}, field.get(records, record, records, record));
  } else if (unwraps_) {
    read_event(records, record);
  } else {
    set(shape_.deletes, is_delete && options_.mode == Options::Mode::upsert);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Value value = records.at(record, i);
      if (value.type != Type::absent && !columns_[i].hidden) add(columns_[i].name, value);
    }
  }
  changed_ |= shape_.names.size() != values_.size();
  shape_.names.resize(values_.size());
  return std::exchange(changed_, false);
}

void Fields::read_event(const Page& records, std::size_t record) {
  if (!options_.tables.contains("")) set(shape_.object, records.at(record, event_object).text);
  set(shape_.deletes, records.at(record, event_verb).text == "Delete");
  const EventPart part = shape_.deletes ? event_key : event_data;
  const Columns& known = columns_[part].fields;
  set(shape_.is_untyped, known.empty());
  const Value json = records.at(record, part);
  for (JsonWalker member(json.type == Type::json ? json.text : "null"); member.next();) {
    const std::size_t field = values_.size();
    const bool is_known = field < known.size() && known[field].name == member.name();
    add(member.name(),
        nested_value(member.value(), is_known ? known[field].type : Type::null, restored_));
  }
}

}  // namespace rowcall::sink::sql
