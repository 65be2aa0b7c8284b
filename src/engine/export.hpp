#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <string>

#include "engine/setup.hpp"

namespace rowcall::engine {

/// The settings made through the API, and the file's if `with_file`, as `config::typed_json` would
/// give them. Each secret is replaced by a variable, whose name goes into `variables` with the
/// dotted path of its setting.
nlohmann::ordered_json exported(const Setup& setup, bool with_file,
                                std::map<std::string, std::string>& variables);

/// The same as YAML, under a comment that lists the variables.
std::string exported_yaml(const Setup& setup, bool with_file);

}  // namespace rowcall::engine
