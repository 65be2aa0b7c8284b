#include "cli/commands.hpp"

namespace rowcall::cli {

Exit create_token(const Arguments& /*arguments*/) { return Exit::failure; }
Exit list_tokens(const Arguments& /*arguments*/) { return Exit::failure; }
Exit revoke_token(const Arguments& /*arguments*/) { return Exit::failure; }

}  // namespace rowcall::cli
