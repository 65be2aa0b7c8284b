#include "format/body.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/json_text.hpp"
#include "format/avro/body.hpp"
#include "format/cloud_events/envelope.hpp"
#include "format/json_body.hpp"
#include "format/xml_body.hpp"

namespace rowcall::format {
namespace {

std::string content_type_of(Type type) {
  if (type == Type::binary) return "application/octet-stream";
  return type == Type::json ? "application/json" : "text/plain; charset=utf-8";
}

class ColumnBody final : public Body {
 public:
  ColumnBody(std::string name, Field field)
      : Body({.content_type = content_type_of(field.type())}),
        name_(std::move(name)),
        field_(std::move(field)) {}

  std::size_t least_bytes(const Record& record) const override {
    return record[field_].text.size();
  }

  void write(Bytes& out, const Record& record) override {
    const Value value = record[field_];
    if (value.is_null()) {
      throw Error(ErrorKind::bad_data,
                  fmt::format("Column '{}' is NULL, so there is no message to send.", name_));
    }
    out.append(value.text);
  }

 private:
  std::string name_;
  Field field_;
};

}  // namespace

std::size_t Body::least_bytes(const Record& record) const {
  std::size_t bytes = 0;
  const std::size_t width = visible(record.page.columns()).size();
  for (std::size_t i = 0; i < width; ++i) bytes += record.page.at(record.number, i).text.size();
  return bytes;
}

std::unique_ptr<Body> make_body(const Options& options, const Columns& records, const Columns& rows,
                                avro::Registry* registry) {
  std::unique_ptr<Body> body;
  if (options.column) {
    body = std::make_unique<ColumnBody>(
        *options.column, Field::require(*options.column, &records, rows, "message.column"));
  } else {
    require_usable_names(records);
    if (options.avro) return avro::make_body(*options.avro, records, registry);
    if (is_xml(options.format)) return make_xml_body(options, records);
    body = make_json_body(options, records);
  }
  if (!options.cloud_events || options.cloud_events->mode == CloudEvents::binary) return body;
  return make_envelope(std::move(body), options, records, rows);
}

bool are_events(const Columns& rows) {
  const auto has = [&](std::string_view name, bool hidden) {
    const auto column = std::ranges::find(rows, name, &Column::name);
    return column != rows.end() && column->hidden == hidden;
  };
  return has("object", false) && has("verb", false) && has("object_key", true) &&
         has("event_time", true);
}

std::span<const Column> visible(const Columns& columns) {
  return {columns.begin(), std::ranges::find(columns, true, &Column::hidden)};
}

void require_usable_names(const Columns& columns) {
  std::set<std::string_view> names;
  for (const Column& column : visible(columns)) {
    if (!is_utf8(column.name)) {
      throw Error(ErrorKind::bad_setup,
                  fmt::format("The name of column {} is not UTF-8.", names.size() + 1));
    }
    if (!names.insert(column.name).second) {
      throw Error(ErrorKind::bad_setup,
                  fmt::format("Two columns are named '{}', and a message can hold only one. Give "
                              "one of them an alias with AS.",
                              column.name));
    }
    require_usable_names(column.fields);
  }
}

}  // namespace rowcall::format
