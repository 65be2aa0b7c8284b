#include "cli/commands.hpp"
#include "cli/inspection.hpp"
#include "cli/terminal.hpp"
#include "engine/settings/setup.hpp"
#include "source/events/trigger_script.hpp"

namespace rowcall::cli {

Exit triggers(const Arguments& arguments) {
  const engine::Setup setup = current_setup(arguments);
  const auto plan = setup.plan(arguments.source);
  print(source::trigger_script(plan->settings, *plan->database, {}));
  return Exit::success;
}

}  // namespace rowcall::cli
