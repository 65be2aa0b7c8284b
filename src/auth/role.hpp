#pragma once

#include <cstdint>
#include <string_view>

namespace rowcall::auth {

/// Each may do all that those before it may.
enum class Role : std::uint8_t {
  none,    ///< Not logged in.
  viewer,  ///< Sees status, but no row contents.
  // NOLINTNEXTLINE(readability-identifier-naming)
  operator_,  ///< Also polls, switches and retries.
  admin,      ///< Also gives up rows, and changes settings and users.
};

std::string_view role_name(Role role);

/// A role that a user or a token can have. Throws UsageError.
Role role_named(std::string_view name);

}  // namespace rowcall::auth
