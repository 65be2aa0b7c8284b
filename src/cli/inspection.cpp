#include "cli/inspection.hpp"

#include "cli/parts.hpp"
#include "engine/settings/scout.hpp"

namespace rowcall::cli {

engine::Setup current_setup(const Arguments& arguments) {
  const engine::Setup file = engine::Setup::load(arguments.config, parts());
  return engine::with_current_tables(file.joined(*file.state().peek()), arguments.source, {});
}

}  // namespace rowcall::cli
