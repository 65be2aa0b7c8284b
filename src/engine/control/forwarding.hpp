#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/control/operations.hpp"
#include "state/shared/roster.hpp"

// How instances reach each other's sources: by errands in the shared state.

namespace rowcall::engine {

/// Has `perform_here` carry out the request wherever its source runs, and waits for a source that
/// is on the move. A command claims one that no instance is there to run. Throws Error.
Json perform_at_owner(Supervisor& supervisor, const Json& request);

/// The live status of the source `name`, or of all if that is empty, from the other instances that
/// hold them. One that does not answer in a moment is passed over.
std::map<std::string, Runner::Status> ask_for_statuses(Supervisor& supervisor,
                                                       const state::Roster& roster,
                                                       const std::string& name);

/// Waits, for no longer than a clean stop takes, until no instance holds any of these sources.
void await_release(Supervisor& supervisor, const std::set<std::string>& sources);

/// Answers another process.
void serve_errand(Supervisor& supervisor, std::int64_t id, const std::string& request);

}  // namespace rowcall::engine
