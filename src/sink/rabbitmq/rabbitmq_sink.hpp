#pragma once

#include "sink/sink.hpp"

namespace rowcall::sink {

/// A RabbitMQ exchange.
Kind rabbitmq_kind();

}  // namespace rowcall::sink
