#pragma once

#include <sys/stat.h>
#include <sys/uio.h>

#include <filesystem>
#include <span>
#include <utility>

#include "core/clock.hpp"
#include "core/descriptor.hpp"

namespace rowcall::sink {

/// Owns a descriptor of a file or folder. Every failure is thrown as an Error that names the path.
class OpenFile {
 public:
  /// `flags` are those of open(2).
  OpenFile(std::filesystem::path path, int flags);

  int descriptor() const { return descriptor_.get(); }
  const std::filesystem::path& path() const { return path_; }
  struct stat status() const;

  /// Takes the exclusive flock(2) lock, which lasts until the file is closed.
  void lock(const Deadline& deadline) const;
  /// Writes all of `pieces`, using them up. `written` grows as it goes, also if it then fails.
  void write(std::span<iovec> pieces, off_t& written) const;
  void write(std::string_view bytes) const;
  void read_at(off_t offset, std::span<char> bytes) const;
  void truncate(off_t size) const;
  void sync() const;

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
};

inline iovec piece_of(std::string_view bytes) {
  return {const_cast<char*>(bytes.data()), bytes.size()};
}

/// Makes the names in `folder` survive a power cut.
void sync_folder(const std::filesystem::path& folder);

/// Makes `folder` and its missing parents, durably.
void make_folder(const std::filesystem::path& folder);

/// Throws unless files can be made in `folder`, or `folder` itself can be made. Changes nothing.
void check_folder(const std::filesystem::path& folder);

}  // namespace rowcall::sink
