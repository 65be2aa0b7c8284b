#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <thread>

#include "core/clock.hpp"

namespace rowcall::api {

/// Hangs up on clients that keep the server waiting, however steadily their bytes trickle. When it
/// is crowded, each newcomer pushes out the client that has dawdled longest, so that idle
/// connections cannot lock anyone out. Safe for threads.
class Doorkeeper {
 public:
  static constexpr std::size_t crowd = 128;

  enum class Phase : std::uint8_t { receiving, working, sending };

  Doorkeeper();

  /// Starts the clock of a socket, which may be new.
  void enter(int socket, Phase phase);
  /// Call it before the socket is closed.
  void forget(int socket);
  bool is_empty() const;

 private:
  void watch(const std::stop_token& stop);
  /// Needs the mutex.
  void make_room();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  /// When each socket's time is up.
  std::map<int, Time> limits_;
  std::jthread watcher_;
};

}  // namespace rowcall::api
