#pragma once

#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "engine/control/runner.hpp"

namespace rowcall::engine {

/// Listens on one database for the channels of `wake_on`, and nudges their sources.
class Listener {
 public:
  /// The runners, all of which have `wake_on` and this database, must outlive the listener.
  explicit Listener(std::vector<Runner*> runners);

 private:
  void listen(const Deadline& stop);
  void keep_listening(const Deadline& stop);

  std::vector<Runner*> runners_;
  Backoff backoff_;
  std::jthread thread_;
};

}  // namespace rowcall::engine
