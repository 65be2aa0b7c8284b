#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rowcall::format {

/// `name`, which must be UTF-8, with each character that is not allowed written as `_x0020_`, the
/// way .NET's XmlConvert.EncodeLocalName does it. Different names stay different.
std::string escape_name(std::string_view name, bool (*is_allowed)(std::uint32_t code, bool first));

/// The same, for the characters that an element's name cannot hold.
std::string xml_name(std::string_view name);

}  // namespace rowcall::format
