#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <string_view>

#include "core/settings.hpp"

// Settings as JSON, which is how they cross the API.

namespace rowcall::config {

using Json = nlohmann::ordered_json;

/// Checks `json` as if it stood in a file under the key `name`, except that it has no variables.
/// Errors are placed by a dotted path that starts with `path`.
Settings read_json(const Json& json, const Setting& setting, const std::string& name,
                   const std::string& path, const std::filesystem::path& folder);

/// A YAML document that the reader has accepted, as it was typed: every single value is a text, and
/// variables are not filled in.
Json typed_json(std::string_view yaml, const std::string& file);

/// The reverse of `typed_json`.
std::string typed_yaml(const Json& json);

}  // namespace rowcall::config
