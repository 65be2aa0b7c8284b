#include "cli/commands.hpp"

namespace rowcall::cli {

Exit move_state(const Arguments& /*arguments*/) { return Exit::failure; }

}  // namespace rowcall::cli
