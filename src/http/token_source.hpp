#pragma once

#include <condition_variable>
#include <mutex>

#include "http/options.hpp"

namespace rowcall::http {

/// Declares the group `oauth2`.
Setting oauth2_setting();

/// Access tokens by OAuth2's client credentials grant (RFC 6749, 4.4). Safe for several threads,
/// of which only one at a time asks the server.
class TokenSource {
 public:
  /// `connection` gives the TLS settings and the timeout. Reaches nothing. Throws UsageError.
  TokenSource(const Settings& oauth2, Options connection);

  /// The token in hand, or a new one if that is near its end. Throws `transient`, or `bad_setup` if
  /// the server refuses the client.
  Secret get(const Deadline& deadline);

  /// Makes the next `get` ask for a new token, unless `refused` has been replaced already.
  void discard(const Secret& refused);

 private:
  struct Grant {
    Secret token;
    Time renew_at;
  };

  Grant fetch(const Deadline& deadline) const;

  Options connection_;
  Request request_;

  std::mutex mutex_;
  std::condition_variable_any fetched_;
  bool fetching_ = false;
  Grant grant_;
};

}  // namespace rowcall::http
