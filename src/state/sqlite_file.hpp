#pragma once

#include "state/backend.hpp"

namespace rowcall::state {

enum class Access : std::uint8_t { write, read, copy };

/// The one connection to a state's file, brought up to the current format. With an empty `path`, to
/// a file that SQLite deletes.
std::shared_ptr<Backend> sqlite_file(const std::string& path, Access access);

}  // namespace rowcall::state
