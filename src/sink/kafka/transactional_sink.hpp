#pragma once

#include <memory>

#include "sink/kafka/kafka_config.hpp"
#include "sink/sink.hpp"

namespace rowcall::sink::kafka {

/// The Kafka sink with `exactly_once: true`.
std::unique_ptr<Sink> make_transactional_sink(Config config);

}  // namespace rowcall::sink::kafka
