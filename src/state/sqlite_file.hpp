#pragma once

#include "core/error.hpp"
#include "state/backend.hpp"

namespace rowcall::state {

enum class Access : std::uint8_t {
  write,
  read,
  copy,
  move,  ///< As `write`, but also opens a state that has been moved away.
};

/// The one connection to a state's file, brought up to the current format. With an empty `path`, to
/// a file that SQLite deletes.
std::shared_ptr<Backend> sqlite_file(const std::string& path, Access access);

/// How the file at `path` is refused once its state has been moved to `place`.
Error moved_away(const std::string& path, const std::string& place);

}  // namespace rowcall::state
