#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/parts.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "migrate/kafka_connect.hpp"

namespace rowcall::cli {

Exit import_kafka_connect(const Arguments& arguments) {
  const auto [yaml, remarks] =
      migrate::import_kafka_connect(arguments.path, arguments.offsets, parts());
  print(yaml);
  for (const std::string& setting : remarks.not_carried.all())
    say("Not carried over: " + printable(setting));
  say(fmt::format("The comments at its top list {} to do, and {} that consumers will see.",
                  counted(std::ssize(remarks.to_do.all()), "thing"),
                  counted(std::ssize(remarks.differences.all()), "difference")));
  return Exit::success;
}

}  // namespace rowcall::cli
