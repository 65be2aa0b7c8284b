#include "state/sqlite_store.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "core/error.hpp"
#include "state/sqlite_file.hpp"

namespace rowcall::state {
namespace {

std::unique_ptr<Store> store_if_any(const std::filesystem::path& folder, Access access) {
  const std::filesystem::path file = folder / store_file_name;
  std::error_code failure;
  if (exists(std::filesystem::status(file, failure))) {
    return std::make_unique<Store>(sqlite_file(file, access));
  }
  if (failure == std::errc::no_such_file_or_directory) return temporary_store();
  throw Error(ErrorKind::bad_setup, fmt::format("The state in {} cannot be used: {}.",
                                                folder.string(), failure.message()));
}

}  // namespace

std::unique_ptr<Store> open_store(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / store_file_name;
  // Dead letters hold rows, and SQLite would let everyone read a file that it makes itself.
  ::mknod(file.c_str(), S_IFREG | 0600, 0);
  return std::make_unique<Store>(sqlite_file(file, Access::write));
}

std::unique_ptr<Store> peek_at_store(const std::filesystem::path& folder) {
  return store_if_any(folder, Access::read);
}

std::unique_ptr<Store> copy_of_store(const std::filesystem::path& folder) {
  return store_if_any(folder, Access::copy);
}

std::unique_ptr<Store> temporary_store() {
  // An empty name makes SQLite spill to a file that it deletes, where ":memory:" would only grow.
  return std::make_unique<Store>(sqlite_file("", Access::write));
}

}  // namespace rowcall::state
