#pragma once

#include "api/call.hpp"

namespace rowcall::api {

inline constexpr const char* session_cookie = "rowcall_session";

auth::Sessions sessions_of(state::Store& store, const auth::ConsoleOptions& options);

/// Who is calling. Throws Refusal unless they have the role `needed`, and for a change that another
/// site's page may have asked for.
Caller admit(const Request& request, Role needed, state::Store& store,
             const auth::ConsoleOptions& options);

}  // namespace rowcall::api
