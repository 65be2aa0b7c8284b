#pragma once

#include <string>
#include <string_view>

#include "core/settings.hpp"

// What the declarations of the settings give besides validation. A dotted path passes over the
// levels that users name or number, as in `sources.table.start`.

namespace rowcall::config {

/// The whole reference page, with a section for each group.
std::string markdown_reference(const Setting& root);

/// A JSON Schema for editors. It accepts what the reader accepts, and a little more.
std::string json_schema(const Setting& root);

/// Help for a terminal on one setting and its keys; on `root` if the path is empty. Throws a
/// UsageError for an unknown path.
std::string help_text(const Setting& root, std::string_view dotted_path);

/// `text` as a value on one line, in a block or inside `{...}`, that the reader gives back
/// unchanged. Throws a UsageError if it is not UTF-8 or holds a NUL.
std::string yaml_scalar(std::string_view text);
/// The same, except that the reader fills in its variables.
std::string quoted_scalar(std::string_view text);

}  // namespace rowcall::config
