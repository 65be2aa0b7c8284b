#include "api/doorkeeper.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace rowcall::api {
namespace {

using namespace std::chrono_literals;

constexpr Time unlimited = Time::max();

/// The server then sees the client leave, and closes the socket.
void hang_up(std::pair<const int, Time>& client) {
  ::shutdown(client.first, SHUT_RDWR);
  client.second = unlimited;
}

}  // namespace

Doorkeeper::Doorkeeper() : watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

void Doorkeeper::enter(int socket, Phase phase) {
  const Time limit = phase == Phase::receiving ? now() + 10s
                     : phase == Phase::sending ? now() + 60s
                                               : unlimited;
  const std::lock_guard lock(mutex_);
  if (!limits_.contains(socket) && limits_.size() >= crowd) make_room();
  if (limits_.empty()) changed_.notify_one();
  limits_[socket] = limit;
}

void Doorkeeper::forget(int socket) {
  const std::lock_guard lock(mutex_);
  limits_.erase(socket);
}

bool Doorkeeper::is_empty() const {
  const std::lock_guard lock(mutex_);
  return limits_.empty();
}

void Doorkeeper::make_room() {
  const auto first = std::ranges::min_element(limits_, {}, &std::pair<const int, Time>::second);
  if (first->second != unlimited) hang_up(*first);
}

void Doorkeeper::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !limits_.empty(); }) && !stop.stop_requested()) {
    changed_.wait_for(lock, stop, 500ms, [] { return false; });
    const Time moment = now();
    for (auto& client : limits_) {
      if (client.second <= moment) hang_up(client);
    }
  }
}

}  // namespace rowcall::api
