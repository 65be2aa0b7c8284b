#include "cli/commands.hpp"

namespace rowcall::cli {

Exit add_user(const Arguments& /*arguments*/) { return Exit::failure; }
Exit list_users(const Arguments& /*arguments*/) { return Exit::failure; }
Exit remove_user(const Arguments& /*arguments*/) { return Exit::failure; }
Exit set_password(const Arguments& /*arguments*/) { return Exit::failure; }
Exit set_role(const Arguments& /*arguments*/) { return Exit::failure; }
Exit invite_admin(const Arguments& /*arguments*/) { return Exit::failure; }

}  // namespace rowcall::cli
