#include "sink/file/open_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "sink/system_error.hpp"

namespace rowcall::sink {

OpenFile::OpenFile(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor() < 0) throw system_error("open", path_.native());
}

struct stat OpenFile::status() const {
  struct stat status{};
  if (::fstat(descriptor(), &status) != 0) throw system_error("examine", path_.native());
  return status;
}

void OpenFile::lock(const Deadline& deadline) const {
  const Deadline limit = deadline.within(std::chrono::seconds(3));
  while (::flock(descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw system_error("lock", path_.native());
    if (limit.expired()) {
      throw Error(ErrorKind::transient,
                  fmt::format("Another writer holds the lock on {}.", path_.native()));
    }
    limit.sleep(std::chrono::milliseconds(1));
  }
}

void OpenFile::write(std::span<iovec> pieces, off_t& written) const {
  while (!pieces.empty()) {
    const ssize_t count = ::writev(descriptor(), pieces.data(), static_cast<int>(pieces.size()));
    if (count < 0) throw system_error("write to", path_.native());
    written += count;
    auto left = static_cast<std::size_t>(count);
    for (; !pieces.empty() && pieces[0].iov_len <= left; pieces = pieces.subspan(1))
      left -= pieces[0].iov_len;
    if (left > 0)
      pieces[0] = {static_cast<char*>(pieces[0].iov_base) + left, pieces[0].iov_len - left};
  }
}

void OpenFile::write(std::string_view bytes) const {
  iovec piece = piece_of(bytes);
  off_t written = 0;
  write({&piece, 1}, written);
}

void OpenFile::read_at(off_t offset, std::span<char> bytes) const {
  const ssize_t count = ::pread(descriptor(), bytes.data(), bytes.size(), offset);
  if (count != std::ssize(bytes))
    throw system_error("read", path_.native(), count < 0 ? errno : EAGAIN);
}

void OpenFile::truncate(off_t size) const {
  if (::ftruncate(descriptor(), size) != 0) throw system_error("shorten", path_.native());
}

void OpenFile::sync() const {
  if (::fdatasync(descriptor()) != 0) throw system_error("sync", path_.native());
}

void sync_folder(const std::filesystem::path& folder) {
  const OpenFile opened(folder, O_RDONLY | O_DIRECTORY);
  // EINVAL comes from file systems that have nothing to sync for a folder, such as SMB.
  if (::fsync(opened.descriptor()) != 0 && errno != EINVAL)
    throw system_error("sync", folder.native());
}

void make_folder(const std::filesystem::path& folder) {
  if (::access(folder.c_str(), F_OK) == 0) return;
  if (folder.has_relative_path()) make_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST)
    throw system_error("make the folder", folder.native());
  sync_folder(folder.parent_path());
}

void check_folder(const std::filesystem::path& folder) {
  if (::access((folder / ".").c_str(), R_OK | W_OK | X_OK) == 0) return;
  if (errno != ENOENT || !folder.has_relative_path())
    throw system_error("make files in", folder.native());
  check_folder(folder.parent_path());
}

}  // namespace rowcall::sink
