#pragma once

#include <functional>
#include <stop_token>

#include "engine/workers.hpp"

namespace rowcall::engine {

/// Passes a stop on only after a while, for work that had better be finished.
class Reprieve {
 public:
  Reprieve(const Deadline& stop, Duration length, Workers& workers)
      : alarm_(workers, [this] { late_.request_stop(); }),
        relay_(stop.stop_token(), [this, length] { alarm_.set(now() + length); }) {}

  Deadline deadline() const { return Deadline(late_.get_token()); }

 private:
  std::stop_source late_;
  Workers::Alarm alarm_;
  std::stop_callback<std::function<void()>> relay_;
};

}  // namespace rowcall::engine
