#pragma once

#include "sink/broker/link.hpp"

namespace rowcall::sink::broker {

/// A sink for a broker that answers each message. It has one thread and one connection, which its
/// sources share, from the first shipment on.
std::unique_ptr<Sink> make_sink(Broker broker);

}  // namespace rowcall::sink::broker
