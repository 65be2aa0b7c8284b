#pragma once

#include <string>

#include "engine/operations.hpp"

namespace rowcall::engine {

/// The answer to `status`, for the source `name` or for all if that is empty, wherever they run.
/// Throws Error, also if the state is out of reach.
Json overview(Supervisor& supervisor, const std::string& name, bool brief);

}  // namespace rowcall::engine
