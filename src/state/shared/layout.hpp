#pragma once

#include <string>

#include "state/backend.hpp"

namespace rowcall::state {

/// The SQLSTATE with which the function `hold(source, fence)` refuses a lease that has passed on.
inline constexpr std::string_view lease_lost_code = "RC001";

/// Whether the database holds a state. Throws Error if it is from a newer release. `place` names
/// the database, here and below.
bool has_layout(Backend& database, const std::string& place);

/// Makes the state's tables, or brings them up to the current format.
void lay_out(Backend& database, const std::string& place);

}  // namespace rowcall::state
