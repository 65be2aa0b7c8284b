#pragma once

#include <type_traits>
#include <utility>

#include "core/error.hpp"

namespace rowcall::db {

/// A connection can die in the pool without a sign. The first call after a rest there has changed
/// nothing if it finds the connection dead, so it is made again on a new one.
class Rest {
 public:
  /// Takes what `Connection::reusable` has found, and gives it back.
  bool begin_if(bool reusable) { return rested_ = reusable; }
  /// For a call that must not be repeated.
  void end() { rested_ = false; }

  /// Ends the rest with `call`. `is_lost` says whether an error means that the connection is gone.
  template <typename Call, typename IsLost, typename Reconnect>
  std::invoke_result_t<Call> end_with(const Call& call, const IsLost& is_lost,
                                      const Reconnect& reconnect) {
    if (!std::exchange(rested_, false)) return call();
    try {
      return call();
    } catch (const Error& error) {
      if (!is_lost(error)) throw;
    }
    reconnect();
    return call();
  }

 private:
  bool rested_ = false;
};

}  // namespace rowcall::db
