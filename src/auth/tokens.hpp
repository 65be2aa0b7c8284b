#pragma once

#include <optional>
#include <string>
#include <vector>

#include "auth/audit.hpp"
#include "auth/role.hpp"
#include "core/secret.hpp"

// The state keeps only a digest of each token. Each change is audited, and throws UsageError or
// Refusal.

namespace rowcall::auth {

struct Token {
  std::string name;
  Role role = Role::none;
  Time created;
  std::string created_by;
  std::optional<Time> expires;
};

/// Empty if it is unknown or has expired.
std::optional<Token> find_token(state::Store& store, const Secret& token);
/// By name, the expired ones too.
std::vector<Token> all_tokens(state::Store& store);

Secret create_token(const Actor& actor, const std::string& name, Role role, Duration lifetime);
void revoke_token(const Actor& actor, const std::string& name);

}  // namespace rowcall::auth
