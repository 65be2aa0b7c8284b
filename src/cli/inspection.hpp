#pragma once

#include "cli/commands.hpp"
#include "engine/settings/setup.hpp"

namespace rowcall::cli {

/// The settings as they would run now, for commands that change nothing: the file's, those in the
/// state, and the tables that patterns match. Throws Error.
engine::Setup current_setup(const Arguments& arguments);

}  // namespace rowcall::cli
