#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/parts.hpp"
#include "cli/state_folder.hpp"
#include "cli/terminal.hpp"
#include "engine/settings/setup.hpp"
#include "state/move.hpp"

namespace rowcall::cli {

Exit move_state(const Arguments& arguments) {
  const state::Location from = engine::Setup::load(arguments.config, parts()).state();
  const state::Location to(arguments.url, std::filesystem::current_path());
  if (!to.is_shared()) throw UsageError("The state can be moved only to a postgresql:// URL.");
  if (from.is_shared()) {
    throw UsageError(
        "The configuration's state is in PostgreSQL already. Let 'state' name the folder until it "
        "has been moved.");
  }
  const StateFolder folder(from.folder());
  if (!folder.try_lock()) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("rowcall is running on the state in {}. Stop it first.", from.name()));
  }
  state::move_state(from, to);

  print(fmt::format("Moved the state to {}. The folder {} can no longer be used.", to.name(),
                    from.name()));
  print(fmt::format("In {}, set 'state' to that database's URL.", arguments.config));
  if (const std::filesystem::path key = from.folder() / "secret.key"; exists(key)) {
    print(fmt::format(
        "The secrets in the state are encrypted with the key in {}, which has not been moved. Give "
        "every instance a copy of that file, and set 'secret_key: ${{file:PATH}}'.",
        key.string()));
  }
  return Exit::success;
}

}  // namespace rowcall::cli
