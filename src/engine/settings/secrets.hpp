#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <string>

#include "core/settings.hpp"

// The secrets in an entry's JSON, found by the Setting that declares it.

namespace rowcall::engine {

inline constexpr std::string_view secret_mask = "********";

/// Puts the mask in the place of each secret, or of the secret part of a URL. With `has_variables`,
/// a `${NAME}` that stands for all of it stays. Masks in a list that would be equal get `#2` and so
/// on.
void mask_secrets(nlohmann::ordered_json& entry, const Setting& setting, bool has_variables);

/// Puts back the secrets of `saved` that `entry` has masked. Throws a UsageError, placed by `path`,
/// if there is none to put back or it would now be sent elsewhere.
void restore_secrets(nlohmann::ordered_json& entry, nlohmann::ordered_json saved,
                     const Setting& setting, const std::string& path);

/// Puts a new `${NAME}` in the place of each secret in a configuration as it is typed.
void secrets_to_variables(nlohmann::ordered_json& typed, const Setting& setting);

/// The environment variables that it reads, each with the dotted path of its first setting.
std::map<std::string, std::string> variables_in(const nlohmann::ordered_json& typed);

}  // namespace rowcall::engine
