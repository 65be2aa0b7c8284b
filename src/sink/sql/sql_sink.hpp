#pragma once

#include "sink/sink.hpp"

namespace rowcall::sink {

/// A table or a statement in a database.
Kind sql_kind();

}  // namespace rowcall::sink
