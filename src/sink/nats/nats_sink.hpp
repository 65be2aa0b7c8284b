#pragma once

#include "sink/sink.hpp"

namespace rowcall::sink {

/// A NATS JetStream subject.
Kind nats_kind();

}  // namespace rowcall::sink
