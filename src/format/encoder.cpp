#include "format/encoder.hpp"

#include <optional>

#include "format/addresser.hpp"
#include "format/avro/layout.hpp"
#include "format/avro/registry.hpp"
#include "format/batch_builder.hpp"
#include "format/body.hpp"
#include "format/options.hpp"
#include "format/schema.hpp"

namespace rowcall::format {
namespace {

/// What is worked out once for pages with these columns.
struct Prepared {
  Prepared(const Options& options, const Columns& record_columns, const Columns& row_columns,
           avro::Registry* registry)
      : records(record_columns),
        rows(row_columns),
        body(make_body(options, records, rows, registry)),
        addresser(options, records, rows) {}

  Columns records;
  Columns rows;
  std::unique_ptr<Body> body;
  Addresser addresser;
};

class SourceEncoder final : public Encoder {
 public:
  SourceEncoder(std::string source, const Settings& message, std::vector<std::string> topics)
      : source_(std::move(source)), message_(message), options_(Options::read(source_, message)) {
    // These two need the columns to make a body, and `verbatim` and `cloud_events` tell of them.
    if (!options_.column && !options_.cloud_events)
      content_type_ = make_body(options_, {}, {}, nullptr)->frame().content_type;
    if (!options_.topic_name.empty()) topics = {options_.topic_name};
    if (const Settings& registry = message["avro"]["registry"]; registry.given)
      registry_ = std::make_unique<avro::Registry>(registry, source_, std::move(topics));
  }

  bool per_poll() const override { return options_.per_poll; }

  Batch blank() const override {
    const CloudEvents mode =
        options_.cloud_events ? options_.cloud_events->mode : CloudEvents::none;
    return {.source = source_,
            .content_type = content_type_,
            .cloud_events = mode,
            .binary = options_.avro.has_value(),
            .verbatim = options_.column && mode != CloudEvents::structured};
  }

  std::optional<std::string> check_registry(const Columns* records,
                                            const Deadline& deadline) const override {
    if (!registry_) return std::nullopt;
    std::optional<std::string> schema;
    if (records != nullptr)
      schema = avro::schema_text(avro::slots_for(*records, *options_.avro), *options_.avro);
    return registry_->check(schema, deadline);
  }

  void check(const Columns* records, const Columns& rows) const override {
    if (records != nullptr) const Prepared trial(options_, *records, rows, registry_.get());
  }

  Encoded encode(const Records& records, const Origin& origin) override {
    auto batch = std::make_shared<Batch>(blank());
    batch->records = records.page;
    batch->late = origin.late;
    if (records.rows.empty()) return {std::move(batch), {}};

    const Columns& columns = records.page->columns();
    if (!prepared_ || prepared_->records != columns || prepared_->rows != origin.page.columns()) {
      prepared_.emplace(options_, columns, origin.page.columns(), registry_.get());
    }
    BatchBuilder builder(*batch, records, origin, *prepared_->body, prepared_->addresser);
    std::vector<Failure> failures = per_poll() ? builder.build_per_poll() : builder.build_per_row();
    return {std::move(batch), std::move(failures)};
  }

  std::string schema(SchemaFormat kind, const Columns& records) const override {
    if (options_.column) {
      message_["column"].fail("The message is this column as it is, so it has no schema.");
    }
    require_usable_names(records);
    const auto as = [&](Format format) { return Options::for_format(source_, message_, format); };
    if (kind == SchemaFormat::json_schema)
      return json_schema_text(source_, as(Format::json), records);
    if (kind == SchemaFormat::avro) {
      const avro::Options options(source_, message_["avro"]);
      return avro::schema_text(avro::slots_for(records, options), options, 2) + '\n';
    }
    return xsd_text(as(is_xml(options_.format) ? options_.format : Format::xml), records);
  }

 private:
  std::string source_;
  Settings message_;
  Options options_;
  std::string content_type_;
  std::unique_ptr<avro::Registry> registry_;
  std::optional<Prepared> prepared_;
};

}  // namespace

std::unique_ptr<Encoder> Encoder::make(std::string source, const Settings& message,
                                       std::vector<std::string> topics) {
  return std::make_unique<SourceEncoder>(std::move(source), message, std::move(topics));
}

}  // namespace rowcall::format
