#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <future>
#include <thread>

#include "engine/held_sink.hpp"
#include "engine/watching/metrics.hpp"

namespace rowcall::engine {
namespace {

using namespace std::chrono_literals;

/// Takes systemd's part, at an abstract address.
class Watchdog {
 public:
  Watchdog() {
    const std::string name = "@rowcall-test-" + std::to_string(::getpid());
    sockaddr_un address{.sun_family = AF_UNIX};
    name.copy(address.sun_path + 1, name.size(), 1);
    EXPECT_EQ(::bind(socket_, reinterpret_cast<sockaddr*>(&address),
                     static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size())),
              0);
    ::setenv("NOTIFY_SOCKET", name.c_str(), 1);
    ::setenv("WATCHDOG_USEC", "100000", 1);
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() {
    ::unsetenv("NOTIFY_SOCKET");
    ::unsetenv("WATCHDOG_USEC");
    ::close(socket_);
  }

  /// Over the next six times that one is due.
  int feeds() const {
    std::this_thread::sleep_for(150ms);
    std::array<char, 64> message{};
    int count = 0;
    while (::recv(socket_, message.data(), message.size(), MSG_DONTWAIT) > 0) ++count;
    return count;
  }

 private:
  int socket_ = ::socket(AF_UNIX, SOCK_DGRAM, 0);
};

template <typename Condition>
bool comes_true(const Condition& condition) {
  for (const Time end = now() + 60s; now() < end; std::this_thread::sleep_for(10ms)) {
    if (condition()) return true;
  }
  return false;
}

TEST(Monitor, AWedgedEngineFailsTheProbesAndStarvesTheWatchdog) {
  const Watchdog watchdog;
  const auto setup = engine::Setup::parse("console: 127.0.0.1:8470", "rowcall.yaml", test_parts());
  Supervisor supervisor(setup, setup.state().copy());
  const Monitor monitor(supervisor, 3s);
  const auto readiness_becomes = [&](const std::string& reason) {
    return comes_true([&] { return monitor.readiness().reason == reason; });
  };
  EXPECT_TRUE(readiness_becomes("Starting."));
  supervisor.run();
  EXPECT_TRUE(readiness_becomes("Ready."));

  // No poll can begin while the timekeeper is stuck in an alarm.
  std::promise<void> mended;
  Workers::Alarm wedge(supervisor.workers(), [&] { mended.get_future().wait(); });
  wedge.set(now());
  EXPECT_TRUE(readiness_becomes("The engine has not answered for more than 3s."));
  EXPECT_FALSE(monitor.health().passed);
  watchdog.feeds();
  // One may have been on its way.
  EXPECT_LE(watchdog.feeds(), 1);

  mended.set_value();
  EXPECT_TRUE(comes_true([&] { return monitor.health().passed && watchdog.feeds() > 1; }));
  supervisor.request_stop();
  EXPECT_TRUE(readiness_becomes("Stopping."));
}

}  // namespace
}  // namespace rowcall::engine
