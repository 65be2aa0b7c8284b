#pragma once

#include "sink/kafka/probe.hpp"

namespace rowcall::sink::kafka {

/// Reaches the brokers and the topic, which it never creates, and says so. Throws Error.
std::string check(const Config& config, Probe& probe, const Deadline& deadline);

}  // namespace rowcall::sink::kafka
