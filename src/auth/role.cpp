#include "auth/role.hpp"

#include <array>

#include "core/error.hpp"

namespace rowcall::auth {

std::string_view role_name(Role role) {
  constexpr std::array<std::string_view, 4> names{"none", "viewer", "operator", "admin"};
  return names.at(static_cast<std::size_t>(role));
}

Role role_named(std::string_view name) {
  for (const Role role : {Role::viewer, Role::operator_, Role::admin}) {
    if (role_name(role) == name) return role;
  }
  throw UsageError("The role must be 'viewer', 'operator' or 'admin'.");
}

}  // namespace rowcall::auth
