#pragma once

#include <filesystem>
#include <set>

#include "config/json_form.hpp"
#include "engine/settings/setup.hpp"

namespace rowcall::generate {

/// Settings that mean the same in any folder and on a new state, as `config::typed_json` has them.
/// They hold no secret and name no `${file:...}`. Their `state` is `${ROWCALL_STATE}`.
config::Json portable_configuration(const engine::Setup& setup, state::Store& store);

/// The same for replicas on a shared state, whose console is reached from a network.
config::Json for_replicas(config::Json configuration);

/// The folders in which a configuration's file sinks and SQLite databases are written.
std::set<std::filesystem::path> written_folders(const config::Json& configuration);

}  // namespace rowcall::generate
