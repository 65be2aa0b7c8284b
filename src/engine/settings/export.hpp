#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "engine/settings/setup.hpp"

namespace rowcall::engine {

/// The settings made through the API, and the file's if `with_file`, as `config::typed_json` would
/// give them. Paths are absolute, each secret is a variable, and `enabled` follows the switch.
nlohmann::ordered_json exported(const Setup& setup, state::Store& store, bool with_file);

/// The same as YAML, under a comment that lists the variables.
std::string exported_yaml(const Setup& setup, state::Store& store, bool with_file);

}  // namespace rowcall::engine
