#pragma once

#include <cctz/time_zone.h>

#include "core/settings.hpp"

namespace rowcall::schedule {

/// The zone that a `time_zone` setting names. Throws UsageError.
cctz::time_zone load_zone(const Settings& name);

}  // namespace rowcall::schedule
