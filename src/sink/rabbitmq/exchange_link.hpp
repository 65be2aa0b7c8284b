#pragma once

#include "sink/broker/link.hpp"

namespace rowcall::sink::rabbitmq {

/// AMQP gives a name, and a routing key, one byte for its length.
inline constexpr std::size_t longest_name = 255;

/// Publishes persistent, mandatory messages to `exchange`.
std::unique_ptr<broker::Link> connect(const broker::Options& options, const broker::Server& server,
                                      std::string exchange, Duration heartbeat);

}  // namespace rowcall::sink::rabbitmq
