#pragma once

#include <string>

#include "auth/users.hpp"

namespace rowcall::auth {

/// Checks a password, typed at the IP `address`. Gives nothing if the name or the password is
/// wrong, in the same time for either. Throws Refusal, whatever the password, once 15 minutes have
/// seen 5 failures for the name from that address, 30 from the address, or 50 for the name.
std::optional<User> try_password(state::Store& store, const std::string& name,
                                 const Secret& password, const std::string& address);

}  // namespace rowcall::auth
