#include "engine/control/listener.hpp"

#include <algorithm>

namespace rowcall::engine {
namespace {

const std::string& channel_of(const Runner& runner) {
  return runner.plan().settings["wake_on"].text;
}

}  // namespace

Listener::Listener(std::vector<Runner*> runners)
    : runners_(std::move(runners)),
      thread_([this](const std::stop_token& stop) { keep_listening(Deadline(stop)); }) {}

void Listener::keep_listening(const Deadline& stop) {
  for (Duration pause{}; !stop.cancelled();) {
    try {
      stop.sleep(pause);
      listen(stop);
    } catch (const Error& error) {
      if (stop.cancelled()) return;
      const Error fault = error.within("wake_on is not working, so polls keep to the schedule");
      for (Runner* runner : runners_) runner->set_listening_fault(fault.what());
      pause = backoff_.next(error.kind());
    }
  }
}

void Listener::listen(const Deadline& stop) {
  const auto connection = runners_.front()->plan().database->connect(stop);
  for (const Runner* runner : runners_) connection->listen(channel_of(*runner), stop);
  backoff_.reset();
  for (Runner* runner : runners_) {
    runner->set_listening_fault({});
    // For whatever was notified while nothing listened.
    runner->nudge();
  }
  while (!stop.cancelled()) {
    const std::vector<std::string> channels = connection->notifications(stop);
    for (Runner* runner : runners_) {
      if (std::ranges::count(channels, channel_of(*runner)) > 0) runner->nudge();
    }
  }
}

}  // namespace rowcall::engine
