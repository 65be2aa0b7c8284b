#pragma once

#include "state/backend.hpp"

namespace rowcall::state {

enum class Portion : std::uint8_t {
  whole,
  without_history,  ///< Leaves out polls and dead letters.
};

/// Copies one state's sources and documents into another that has none, keeping all numbers.
void copy_state(Sql& from, Sql& to, Portion portion);

}  // namespace rowcall::state
