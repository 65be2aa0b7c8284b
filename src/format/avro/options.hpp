#pragma once

#include <cstdint>
#include <string>

#include "core/settings.hpp"

namespace rowcall::format::avro {

/// Declares the group `avro`.
Setting setting();

/// How a message tells its reader the schema.
enum class Framing : std::uint8_t {
  container,  ///< It is an object container file, which holds the schema.
  bare,       ///< It does not.
  registry,   ///< It starts with a zero byte and the schema's id.
};

struct Options {
  /// Throws UsageError.
  Options(const std::string& source_name, const Settings& group);

  std::string name;
  std::string space;
  Framing framing;
  /// Whether fields get more types, for the values that their own cannot hold.
  bool keeps_outliers;
};

/// `name`, which must be UTF-8, with each character that Avro forbids written as `_x0020_`.
std::string escaped_name(std::string_view name);

}  // namespace rowcall::format::avro
