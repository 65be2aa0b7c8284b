#include "cli/commands.hpp"

namespace rowcall::cli {

Exit import_kafka_connect(const Arguments& /*arguments*/) { return Exit::failure; }

}  // namespace rowcall::cli
