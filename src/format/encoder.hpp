#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/message.hpp"
#include "core/records.hpp"
#include "core/settings.hpp"

namespace rowcall::format {

/// Declares a source's `message` group.
const Setting& message_setting();

/// What an Encoder needs to know of the rows behind some records.
struct Origin {
  /// The page that was read, before the flow.
  const Page& page;
  /// For each row, an id that is the same on each repeat.
  std::span<const Hash> ids;
  /// The columns of `page` that make the default key; empty if it has no primary key.
  std::span<const std::size_t> key_columns;
  bool late = false;
  /// For a schema registry, which is asked when the columns or the topic are new.
  Deadline deadline;
  /// For `preview`: the messages go nowhere, so no registry is reached.
  bool rehearsal = false;
};

struct Encoded {
  std::shared_ptr<const Batch> batch;
  /// Rows that could not be encoded. None of their records has a message.
  std::vector<Failure> failures;
};

enum class SchemaFormat : std::uint8_t { xsd, json_schema, avro };

/// Turns a source's records into messages, as its `message` settings say. One thread at a time.
class Encoder {
 public:
  /// `topics` are those of the source's Kafka sinks, after which a registry's subjects are named.
  /// Reaches nothing. Throws UsageError for settings that cannot work together.
  static std::unique_ptr<Encoder> make(std::string source, const Settings& message,
                                       std::vector<std::string> topics = {});

  virtual ~Encoder() = default;

  /// Whether all the records of a page become one message.
  virtual bool per_poll() const = 0;

  /// A batch with no messages, which tells what kind the source's are. For a column and for
  /// CloudEvents it has no content type.
  virtual Batch blank() const = 0;

  /// Throws `bad_setup` if the settings name a field that neither the records nor the rows have.
  /// `records` is null where only running the flow can tell its fields.
  virtual void check(const Columns* records, const Columns& rows) const = 0;

  /// If there is a schema registry, tests whether it would take the schema of such `records`, and
  /// says in a sentence what was reached. Registers nothing. Throws Error.
  virtual std::optional<std::string> check_registry(const Columns* records,
                                                    const Deadline& deadline) const = 0;

  /// The messages are in the records' order. Throws `bad_setup` if the settings do not fit or a
  /// registry refuses the schema, and `transient` if it cannot be reached.
  virtual Encoded encode(const Records& records, const Origin& origin) = 0;

  /// Describes the messages made of records with these columns. For the kind of schema that does
  /// not fit the source's format, it describes what `format: xml`, `json` or `avro` would write.
  /// Throws UsageError if the source sends one column, and `bad_setup` as `check` does.
  virtual std::string schema(SchemaFormat kind, const Columns& records) const = 0;
};

}  // namespace rowcall::format
