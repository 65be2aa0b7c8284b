#pragma once

#include "state/location.hpp"

namespace rowcall::state {

/// Copies the state in a folder, whose lock the caller holds, into a shared state that is empty,
/// and closes the folder for good. At no moment can both be used. If it throws, it can be called
/// again, and the folder is still open unless the error says otherwise.
void move_state(const Location& from, const Location& to);

}  // namespace rowcall::state
