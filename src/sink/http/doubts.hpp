#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/hash.hpp"
#include "http/request.hpp"

namespace rowcall::sink {

/// The requests of one source that failed, but that the receiver may still be working on. While it
/// is, it answers a repeat of their Idempotency-Key with 409, which says nothing against a message.
class Doubts {
 public:
  /// A doubt lasts ten times as long as the `timeout` of a request.
  Doubts(std::string origin, Duration timeout) : origin_(std::move(origin)), timeout_(timeout) {}

  /// The failure that `answer` stands for, if any. `id` is that of the request's first message.
  std::optional<Error> weigh(const Hash& id, const http::Response& answer);

 private:
  std::string origin_;
  Duration timeout_;
  std::unordered_map<Hash, Time, Hash::Hasher> since_;
};

}  // namespace rowcall::sink
