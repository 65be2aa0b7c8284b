#pragma once

#include "sink/broker/link.hpp"
#include "sink/nats/connection.hpp"

namespace rowcall::sink::nats {

/// Publishes to whichever streams hold the messages' subjects.
std::unique_ptr<broker::Link> connect(const broker::Options& options, const broker::Server& server,
                                      const Login& login);

}  // namespace rowcall::sink::nats
