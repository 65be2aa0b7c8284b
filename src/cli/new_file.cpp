#include "cli/new_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "core/descriptor.hpp"
#include "sink/system_error.hpp"

namespace rowcall::cli {

void refuse_to_replace(const std::filesystem::path& path, bool force) {
  if (force || !std::filesystem::exists(path)) return;
  throw UsageError(fmt::format("{} is there already. Add --force to replace it.", path.string()));
}

void write_file(const std::filesystem::path& path, std::string_view text, FileUse use) {
  const mode_t mode = use == FileUse::secret ? 0600 : use == FileUse::program ? 0755 : 0644;
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  // A file that is replaced would keep its old mode.
  if (file.get() < 0 || (use != FileUse::text && ::fchmod(file.get(), mode) != 0))
    throw sink::system_error("write", path.string());
  while (!text.empty()) {
    const ssize_t written = ::write(file.get(), text.data(), text.size());
    if (written < 0) throw sink::system_error("write", path.string());
    text.remove_prefix(written);
  }
}

}  // namespace rowcall::cli
