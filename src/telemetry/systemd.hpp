#pragma once

#include <optional>
#include <string_view>

#include "core/clock.hpp"

// Tells systemd how the service is doing. Without a NOTIFY_SOCKET, these do nothing.

namespace rowcall::systemd {

/// After the start, and after each reload, whether or not it worked. `status` is one line.
void notify_ready(std::string_view status);
void notify_reloading();
void notify_stopping();

/// The unit's `WatchdogSec`, if it has one.
std::optional<Duration> watchdog_limit();
void feed_watchdog();

}  // namespace rowcall::systemd
