#pragma once

#include <map>
#include <set>
#include <string>

#include "state/shared/roster.hpp"

namespace rowcall::state {

/// The sources that each running instance should hold, by its id. Every instance works this out
/// from the same roster, and claims or gives up the difference. A source goes only to an instance
/// that offers it, and stays where it is unless another has at least two fewer. An instance whose
/// lease has expired counts until it is evicted, since after an outage it will renew.
std::map<std::int64_t, std::set<std::string>> allot(const Roster& roster);

}  // namespace rowcall::state
