#include "telemetry/systemd.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

namespace rowcall::systemd {
namespace {

void notify(const std::string& assignments) { sd_notify(0, assignments.c_str()); }

}  // namespace

void notify_ready(std::string_view status) { notify(fmt::format("READY=1\nSTATUS={}", status)); }

void notify_reloading() {
  const auto uptime = std::chrono::steady_clock::now().time_since_epoch();
  notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", uptime / std::chrono::microseconds(1)));
}

void notify_stopping() { notify("STOPPING=1"); }

std::optional<Duration> watchdog_limit() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return Duration(microseconds);
}

void feed_watchdog() { notify("WATCHDOG=1"); }

}  // namespace rowcall::systemd
