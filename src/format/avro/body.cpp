#include "format/avro/body.hpp"

#include "format/avro/numbers.hpp"
#include "format/avro/record_writer.hpp"
#include "format/avro/registry.hpp"
#include "format/encoder.hpp"

namespace rowcall::format::avro {
namespace {

/// A record by itself, after the id of its schema if there is a registry.
class DatumBody final : public Body {
 public:
  DatumBody(std::vector<Slot> slots, std::string schema, Registry* registry)
      : Body({.content_type = "avro/binary"}),
        writer_(std::move(slots)),
        schema_(std::move(schema)),
        hash_(Hash::of(schema_)),
        registry_(registry) {}

  void open(Bytes& out, std::string_view topic, const Origin& origin) override {
    if (registry_ == nullptr) return;
    const std::uint32_t id =
        origin.rehearsal ? 0 : registry_->id_of(schema_, hash_, topic, origin.deadline);
    out.append('\0');
    for (const unsigned shift : {24U, 16U, 8U, 0U}) out.append(static_cast<char>(id >> shift));
  }

  void write(Bytes& out, const Record& record) override {
    writer_.write(out, record.page, record.number);
  }

 private:
  RecordWriter writer_;
  std::string schema_;
  Hash hash_;
  Registry* registry_;
};

/// The 16 bytes between blocks. They come from the schema, so that a repeat is the same file.
std::string sync_marker(const std::string& schema) {
  const Hash hash = Hash::of(schema);
  std::string marker;
  for (unsigned shift = 0; shift < 64; shift += 8)
    marker += {static_cast<char>(hash.high >> shift), static_cast<char>(hash.low >> shift)};
  return marker;
}

Frame container_frame(const std::string& schema) {
  Bytes header;
  header.append("Obj\1");
  write_long(header, 2);
  write_bytes(header, "avro.schema");
  write_bytes(header, schema);
  write_bytes(header, "avro.codec");
  write_bytes(header, "null");
  write_long(header, 0);
  header.append(sync_marker(schema));
  return {.content_type = "application/avro", .opening = std::string(header.view())};
}

/// An object container file. Each record is a block, so that a bad one can be left out.
class ContainerBody final : public Body {
 public:
  ContainerBody(std::vector<Slot> slots, const std::string& schema)
      : Body(container_frame(schema)), writer_(std::move(slots)), marker_(sync_marker(schema)) {}

  void write(Bytes& out, const Record& record) override {
    block_.truncate(0);
    writer_.write(block_, record.page, record.number);
    write_long(out, 1);
    write_bytes(out, block_.view());
    out.append(marker_);
  }

 private:
  RecordWriter writer_;
  std::string marker_;
  Bytes block_;
};

}  // namespace

std::unique_ptr<Body> make_body(const Options& options, const Columns& records,
                                Registry* registry) {
  std::vector<Slot> slots = slots_for(records, options);
  std::string schema = schema_text(slots, options);
  if (options.framing == Framing::container)
    return std::make_unique<ContainerBody>(std::move(slots), schema);
  return std::make_unique<DatumBody>(std::move(slots), std::move(schema), registry);
}

}  // namespace rowcall::format::avro
