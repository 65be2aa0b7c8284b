#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "core/secret.hpp"

namespace rowcall::auth {

/// 256 random bits, as text that is safe in a URL and a cookie.
Secret random_code();

/// What the state keeps in place of a random code, as text of the same kind.
std::string digest(std::string_view text);

/// Takes as long wherever the two differ.
bool same_secret(std::string_view left, std::string_view right);

/// The turn to run Argon2id. A process has one, so that logins can take no more than one core and
/// 32 MB from polling.
class Hasher {
 public:
  /// Waits for the turn. Throws Refusal at once if many are waiting already.
  Hasher();

  /// Throws UsageError for a password that is too short or too long.
  std::string hash(const Secret& password) const;
  /// An empty `hash` matches nothing, but takes as long as any other.
  bool matches(const std::string& hash, const Secret& password) const;

 private:
  std::unique_lock<std::mutex> turn_;
};

}  // namespace rowcall::auth
