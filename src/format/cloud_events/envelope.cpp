#include "format/cloud_events/envelope.hpp"

#include <fmt/core.h>

#include "core/json_text.hpp"
#include "format/cloud_events/attributes.hpp"

namespace rowcall::format {
namespace {

class Envelope final : public Body {
 public:
  Envelope(std::unique_ptr<Body> data, const Options& options, const Columns& records,
           const Columns& rows)
      : Body({.content_type = "application/cloudevents+json",
              .opening = fmt::format(R"({{"datacontenttype":"{}")", data->frame().content_type),
              .closing = "}"}),
        data_(std::move(data)),
        attributes_(*options.cloud_events, records, rows) {
    if (options.column) column_ = Field::find(*options.column, &records, rows);
  }

  std::size_t least_bytes(const Record& record) const override {
    return data_->least_bytes(record);
  }

  void write(Bytes& out, const Record& record) override {
    for (const auto& [name, value] : attributes_.of(record)) {
      out.append(",\"");
      out.append(name);
      out.append("\":");
      std::ignore = write_json_string(out, value);  // Attributes are UTF-8.
    }
    const Value column = column_ ? record[*column_] : Value();
    if (column.is_null()) {
      out.append(R"(,"data":)");
      data_->write(out, record);
    } else {
      write_column(out, column);
    }
  }

 private:
  /// Data that is not JSON is a string, or Base64 if it is not text.
  void write_column(Bytes& out, Value value) const {
    if (value.type == Type::binary || column_->type() == Type::binary || !is_utf8(value.text)) {
      value.type = Type::binary;
    } else if (column_->type() != Type::json) {
      value.type = Type::text;
    }
    out.append(value.type == Type::binary ? R"(,"data_base64":)" : R"(,"data":)");
    std::ignore = write_json(out, value);
  }

  std::unique_ptr<Body> data_;
  Attributes attributes_;
  std::optional<Field> column_;
};

}  // namespace

std::unique_ptr<Body> make_envelope(std::unique_ptr<Body> data, const Options& options,
                                    const Columns& records, const Columns& rows) {
  return std::make_unique<Envelope>(std::move(data), options, records, rows);
}

}  // namespace rowcall::format
