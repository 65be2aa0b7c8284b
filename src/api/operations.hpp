#pragma once

#include "auth/audit.hpp"
#include "engine/control/operations.hpp"

namespace rowcall::api {

/// Does what the command line or the API asks, and writes what it changes into the audit log under
/// the request's `actor`. Besides those of `engine::perform`, the operations are:
///
///     list_users                              {users: [...]}
///     add_user {name, role, password}         the user
///     change_user {name, role?, password?}    the user
///     remove_user {name}
///     invite {role}                           {code, path, expires}
///     list_tokens                             {tokens: [...]}
///     create_token {name, role, expires_in?}  {name, token}
///     revoke_token {name}
///
/// Throws Error.
engine::Json perform(engine::Supervisor& supervisor, const engine::Json& request);

/// The `actor` of this process's commands.
std::string command_line_actor();

/// Writes into the audit log what has been done, and cannot be undone if that fails. The caller is
/// then not told that it failed, but the log is.
void audit_done(const auth::Actor& actor, const auth::Deed& deed);

}  // namespace rowcall::api
