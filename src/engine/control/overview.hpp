#pragma once

#include <string>
#include <vector>

#include "engine/control/operations.hpp"

namespace rowcall::engine {

/// The answer to `status`, for the source `name` or for all if that is empty, wherever they run.
/// Throws Error, also if the state is out of reach.
Json overview(Supervisor& supervisor, const std::string& name, bool brief);

/// Of the source or pattern `name`, or of all if that is empty: what cannot run, and what can. The
/// second throws UsageError for a name that is neither.
std::vector<Setup::Problem> source_problems(const Setup& setup, const std::string& name);
std::vector<std::shared_ptr<Plan>> runnable_plans(const Setup& setup, const std::string& name);

}  // namespace rowcall::engine
