#pragma once

#include <optional>
#include <string>

#include "auth/users.hpp"

namespace rowcall::auth {

/// The logins of the console. The state keeps only a digest of each cookie.
struct Sessions {
  state::Store& store;
  Duration idle{};
  Duration limit{};

  /// Gives the cookie. Audited.
  Secret open(const User& user, const std::string& address) const;
  /// Whose session it is, with the role that they have now. Counts as a use of it.
  std::optional<User> resume(const Secret& cookie) const;
  void close(const Secret& cookie) const;

  /// What a page must send beside the cookie, which another site's page cannot know.
  static std::string csrf_token(const Secret& cookie);
};

}  // namespace rowcall::auth
