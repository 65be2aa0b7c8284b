#pragma once

#include "engine/settings/parts.hpp"

namespace rowcall::cli {

/// The one table of drivers, sinks and kinds of source.
const engine::Parts& parts();

}  // namespace rowcall::cli
