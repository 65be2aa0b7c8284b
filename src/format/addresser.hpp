#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "core/message.hpp"
#include "format/body.hpp"
#include "format/cloud_events/attributes.hpp"
#include "format/field_text.hpp"
#include "format/options.hpp"

namespace rowcall::format {

/// Gives messages what travels beside the body, for records and rows with certain columns.
class Addresser {
 public:
  /// Throws `bad_setup` if `options` name a field that is in neither `records` nor `rows`. They
  /// must outlive this.
  Addresser(const Options& options, const Columns& records, const Columns& rows);

  /// Stores in `batch` what all its messages share. Call it before `address`.
  void begin(Batch& batch, std::span<const std::size_t> primary_key);

  /// Adds to the batch's arena and headers. Throws `bad_data`, leaving them half written.
  void address(Batch& batch, const Record& record, Message& message);

 private:
  struct HeaderSource {
    HeaderOption option;
    /// Empty for a constant.
    std::optional<Field> field;
    /// The name and a constant's value, in the current batch.
    Header stored;
  };

  Extent store_key(Batch& batch, const Record& record) const;
  Extent store_topic(Batch& batch, const Record& record) const;

  std::vector<Field> key_;
  bool uses_primary_key_;
  std::optional<FieldText> topic_;
  std::string topic_name_;
  std::vector<HeaderSource> headers_;
  /// For CloudEvents in binary mode.
  std::optional<Attributes> attributes_;
  /// The column of an event's verb, where each has a message of its own.
  std::optional<std::size_t> verb_;

  std::span<const std::size_t> primary_key_;
  Extent source_name_;
  Extent usual_topic_;
};

}  // namespace rowcall::format
