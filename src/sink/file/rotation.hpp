#pragma once

#include <mutex>
#include <optional>

#include "core/settings.hpp"
#include "sink/file/open_file.hpp"

namespace rowcall::sink {

/// When a file of lines is finished, and what it is then called. All that it goes by is on disk,
/// and finishing is one rename, so a crash leaves nothing half done.
class Rotation {
 public:
  static Setting setting();

  /// Settings that are not given never rotate.
  explicit Rotation(const Settings& settings);

  bool is_on() const { return is_on_; }
  bool has_age() const { return age_ < forever; }
  off_t size() const { return size_; }
  /// Whether the file was last written in an earlier period.
  bool is_old(const struct stat& status) const;
  Duration until_next_period() const;

  /// Renames a locked file that ends in a whole line.
  void retire(const OpenFile& file);

 private:
  Time next_stamp(const std::filesystem::path& path);

  bool is_on_;
  off_t size_;
  Duration age_;
  std::mutex mutex_;
  /// Of any file retired so far, once the folder has been read.
  std::optional<Time> latest_;
};

}  // namespace rowcall::sink
