#pragma once

#include "source/query/marker.hpp"

namespace rowcall::source {

/// Throws `bad_setup` if these statements keep a source from sending each row exactly once. The
/// marker must have learnt the poll.
void require_exactness(const Settings& query, const PollStatement& poll, const Marker& marker);

}  // namespace rowcall::source
