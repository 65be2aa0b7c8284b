#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text_template.hpp"
#include "format/body.hpp"

namespace rowcall::format {

/// A text with `{field}` places, for records and rows with certain columns.
class FieldText {
 public:
  /// The worst that was found in a place.
  enum class Filled : std::uint8_t { whole, empty_field, null_field };

  /// Throws as `Field::require` does.
  FieldText(const TextTemplate& text, const Columns* records, const Columns& rows,
            std::string_view user)
      : pieces_(text.pieces) {
    for (const std::string& name : text.names)
      fields_.push_back(Field::require(name, records, rows, user));
  }

  /// Appends the text, but only a part of it if a field is NULL.
  Filled write(Bytes& out, const Record& record) const {
    Filled filled = Filled::whole;
    out.append(pieces_.front());
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const Value value = record[fields_[i]];
      if (value.is_null()) return Filled::null_field;
      if (value.text.empty()) filled = Filled::empty_field;
      out.append(value.text);
      out.append(pieces_[i + 1]);
    }
    return filled;
  }

 private:
  std::vector<std::string> pieces_;
  std::vector<Field> fields_;
};

}  // namespace rowcall::format
