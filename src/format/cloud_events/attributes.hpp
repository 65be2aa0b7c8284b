#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/cloud_events/options.hpp"
#include "format/field_text.hpp"

namespace rowcall::format {

/// Whether `text` is UTF-8 without the characters that CloudEvents forbids.
bool is_attribute_text(std::string_view text);

/// Works out the attributes of events, for records and rows with certain columns. They depend on
/// nothing but the record and its id, so a repeat has the same.
class Attributes {
 public:
  struct Attribute {
    std::string_view name;
    std::string_view value;
  };

  /// Throws `bad_setup` if `options` do not fit the columns. They must outlive this.
  Attributes(const CloudEventOptions& options, const Columns& records, const Columns& rows);

  /// All but the content type, valid until the next call. Throws `bad_data`.
  std::span<const Attribute> of(const Record& record);

 private:
  struct Filled {
    std::string_view name;
    FieldText text;
    Bytes value;
  };

  void add_time(const Record& record);

  const CloudEventOptions& options_;
  /// The type, and then those that may be left out.
  std::vector<Filled> filled_;
  std::optional<Field> time_;

  std::array<char, 2 * sizeof(Hash)> id_{};
  std::string converted_time_;
  std::vector<Attribute> attributes_;
};

}  // namespace rowcall::format
