#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/inspection.hpp"
#include "cli/terminal.hpp"
#include "engine/rehearsal.hpp"

namespace rowcall::cli {

Exit preview(const Arguments& arguments) {
  const engine::Setup setup = current_setup(arguments);
  const auto plan = setup.plan(arguments.source);
  std::size_t shown = 0;
  std::size_t failed = 0;
  engine::Rehearsal(setup).preview(*plan, arguments.limit, {}, [&](const engine::Parcel& parcel) {
    for (const Message& message : parcel.batch->messages) {
      if (shown == arguments.limit) break;
      ++shown;
      print(std::string(parcel.batch->text(message.body)) + '\n');
    }
    for (const Failure& failure : parcel.records.failures) {
      if (++failed > arguments.limit) break;
      say(printable(fmt::format("The row with {} would fail. {}", parcel.reference(failure.row),
                                failure.reason)));
    }
    return shown < arguments.limit && failed < arguments.limit;
  });
  if (shown + failed == 0) say("There is nothing to send now.");
  return failed > 0 ? Exit::failure : Exit::success;
}

}  // namespace rowcall::cli
