#pragma once

#include <span>
#include <vector>

#include "source/events/event.hpp"
#include "source/marking/deliveries.hpp"

namespace rowcall::source {

/// Those of the `future` events that must go with the `due` ones, which have the same object name.
/// Once a database's clock has been set back, an event may come due before those it follows. So a
/// Delete takes along its object's earlier events, which would find no row or another one; and a
/// Create takes along an earlier Delete, which would otherwise be the last word. With `earlier`, so
/// go the events that an exactly-once sink may have, since it knows merged ones only together.
std::vector<Event> early_events(std::span<const Event> future, std::span<const Event> due,
                                const Verbs& verbs, const Deliveries* earlier);

}  // namespace rowcall::source
