#include "cli/commands.hpp"

namespace rowcall::cli {

Exit generate(const Arguments& /*arguments*/) { return Exit::failure; }

}  // namespace rowcall::cli
