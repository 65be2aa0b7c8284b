#include "format/encoder.hpp"

#include <optional>

#include "format/addresser.hpp"
#include "format/batch_builder.hpp"
#include "format/body.hpp"
#include "format/options.hpp"
#include "format/schema.hpp"

namespace rowcall::format {
namespace {

/// What is worked out once for pages with these columns.
struct Prepared {
  Prepared(const Options& options, const Columns& record_columns, const Columns& row_columns)
      : records(record_columns),
        rows(row_columns),
        body(make_body(options, records, rows)),
        addresser(options, records, rows) {}

  Columns records;
  Columns rows;
  std::unique_ptr<Body> body;
  Addresser addresser;
};

class SourceEncoder final : public Encoder {
 public:
  SourceEncoder(std::string source, const Settings& message)
      : source_(std::move(source)), message_(message), options_(Options::read(message)) {}

  bool per_poll() const override { return options_.per_poll; }

  Batch blank() const override { return {.source = source_}; }

  std::optional<std::string> check_registry(const Columns*, const Deadline&) const override {
    return std::nullopt;
  }

  void check(const Columns* records, const Columns& rows) const override {
    if (records != nullptr) const Prepared trial(options_, *records, rows);
  }

  Encoded encode(const Records& records, const Origin& origin) override {
    auto batch = std::make_shared<Batch>(blank());
    batch->records = records.page;
    batch->late = origin.late;
    if (records.rows.empty()) return {std::move(batch), {}};

    const Columns& columns = records.page->columns();
    if (!prepared_ || prepared_->records != columns || prepared_->rows != origin.page.columns()) {
      prepared_.emplace(options_, columns, origin.page.columns());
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
    if (kind == SchemaFormat::json_schema) {
      return json_schema_text(source_, Options::for_format(message_, Format::json), records);
    }
    const Format xml = options_.format == Format::json ? Format::xml : options_.format;
    return xsd_text(Options::for_format(message_, xml), records);
  }

 private:
  std::string source_;
  Settings message_;
  Options options_;
  std::optional<Prepared> prepared_;
};

}  // namespace

std::unique_ptr<Encoder> Encoder::make(std::string source, const Settings& message,
                                       std::vector<std::string> /*topics*/) {
  return std::make_unique<SourceEncoder>(std::move(source), message);
}

}  // namespace rowcall::format
