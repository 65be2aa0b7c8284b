#pragma once

#include <span>

#include "source/table/gaps.hpp"
#include "source/table/where.hpp"

// How a query asks for the rows in gaps.

namespace rowcall::source {

/// How many ids can be read in the time that it takes to ask for this gap.
std::size_t cost_of_asking(const Gap& gap);

/// Adds to `where` the first of `gaps`, as many as make a quick query. Gives how many it took.
std::size_t match_gaps(Where& where, std::span<const Gap> gaps);

/// Narrows `where` to the span of `gaps`, which bounds the cost of whatever plan is chosen.
Where& match_span(Where& where, std::span<const Gap> gaps);

}  // namespace rowcall::source
