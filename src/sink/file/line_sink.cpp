#include "sink/file/line_sink.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "sink/file/append_note.hpp"
#include "sink/file/open_file.hpp"
#include "sink/file/rotation.hpp"
#include "sink/lines.hpp"
#include "sink/system_error.hpp"
#include "sink/worker.hpp"

namespace rowcall::sink {
namespace {

/// Just after the last line feed in [begin, end), or `begin` if there is none.
off_t end_of_last_line(const OpenFile& file, off_t begin, off_t end) {
  std::array<char, 16384> block{};
  while (end > begin) {
    const auto size = static_cast<std::size_t>(std::min(end - begin, std::ssize(block)));
    end -= static_cast<off_t>(size);
    file.read_at(end, {block.data(), size});
    const std::size_t feed = std::string_view(block.data(), size).rfind('\n');
    if (feed != std::string_view::npos) return end + static_cast<off_t>(feed) + 1;
  }
  return begin;
}

/// Makes the file end in a whole line, and gives its size. An unfinished line is removed if rowcall
/// was writing it, and is otherwise ended.
off_t mend_tail(const OpenFile& file) {
  const off_t size = file.status().st_size;
  if (size == 0 || end_of_last_line(file, size - 1, size) == size) return size;
  if (const auto note = read_note(file); note && note->begin < size && size <= note->end) {
    const off_t whole = end_of_last_line(file, note->begin, size);
    file.truncate(whole);
    return whole;
  }
  file.write("\n");
  return size + 1;
}

struct Line {
  Outcome* outcome;
  /// Without its line feed.
  std::string_view text;
};

std::vector<Line> lines_of(Shipments shipments) {
  std::vector<Line> lines;
  for (const auto& shipment : shipments) {
    for (Outcome& outcome : shipment->outcomes) {
      if (shipment->stream->halted) break;
      if (const auto text = line_of(*shipment, outcome)) lines.push_back({&outcome, *text});
    }
  }
  return lines;
}

void write_lines(const OpenFile& file, std::span<const Line> lines, off_t& written) {
  std::array<iovec, IOV_MAX> pieces{};
  std::size_t count = 0;
  for (const Line& line : lines) {
    pieces[count++] = piece_of(line.text);
    pieces[count++] = piece_of("\n");
    if (count == pieces.size()) file.write({pieces.data(), std::exchange(count, 0)}, written);
  }
  file.write({pieces.data(), count}, written);
}

/// Adds all the lines to a locked file, where they fill `range`, and syncs it; or adds none.
void append_lines(const OpenFile& file, std::span<const Line> lines, AppendNote range) {
  leave_note(file, range);
  off_t written = 0;
  try {
    write_lines(file, lines, written);
    file.sync();
  } catch (const Error&) {
    // Any other size means that a program which takes no lock has changed the file meanwhile.
    if (file.status().st_size == range.begin + written) {
      file.truncate(range.begin);
      remove_note(file);
    }
    throw;
  }
  remove_note(file);
  if (file.status().st_nlink == 0) {
    throw Error(ErrorKind::transient,
                fmt::format("{} was deleted while lines were added to it.", file.path().native()));
  }
}

class LineSink final : public Sink {
 public:
  LineSink(std::filesystem::path path, const Settings& rotate)
      : path_(std::move(path)), rotation_(rotate) {}

  std::string check(const Deadline& /*deadline*/) override {
    if (!inode_at_path()) {
      check_folder(path_.parent_path());
      return fmt::format("The file {} does not exist yet, and can be made.", path_.native());
    }
    if (::access(path_.c_str(), R_OK | W_OK) != 0) throw system_error("write to", path_.native());
    if (rotation_.is_on()) check_folder(path_.parent_path());
    return fmt::format("Lines can be added to the file {}.", path_.native());
  }

  void expect(const Feed& feed) override { require_lines(*feed.blank); }

  void write(std::shared_ptr<Shipment> shipment) override { worker_.add(std::move(shipment)); }

 private:
  /// Throws if what is at the path is no regular file.
  std::optional<ino_t> inode_at_path() const {
    struct stat status{};
    if (::stat(path_.c_str(), &status) != 0) return std::nullopt;
    if (S_ISREG(status.st_mode)) return status.st_ino;
    throw Error(
        ErrorKind::bad_setup,
        fmt::format("{} is not a regular file. {}", path_.native(),
                    S_ISDIR(status.st_mode) ? "Name a file in it, or use `folder:` instead."
                                            : "To feed a pipe or a device, use a stdout sink."));
  }

  /// Opening the file for each append costs nothing beside the sync, and follows any rotation.
  OpenFile open_locked(const Deadline& closing) const {
    while (true) {
      if (!inode_at_path()) make_folder(path_.parent_path());
      OpenFile file(path_, O_RDWR | O_APPEND | O_CREAT);
      file.lock(closing);
      if (inode_at_path() == file.status().st_ino) return file;
      closing.check(path_.native());
    }
  }

  void send(Shipments shipments, const Deadline& closing) {
    const std::vector<Line> lines = lines_of(shipments);
    for (std::span rest(lines); !rest.empty(); rest = rest.subspan(fill_file(rest, closing)))
      closing.check(path_.native());
    if (rotation_.has_age() && !timer_.joinable())
      timer_ = std::jthread([this](const auto& stop) { rotate_on_time(Deadline(stop)); });
  }

  /// Adds as many lines as the file at the path has room for, or rotates it. Gives how many.
  std::size_t fill_file(std::span<const Line> lines, const Deadline& closing) {
    const OpenFile file = open_locked(closing);
    const struct stat status = file.status();
    if (status.st_size == 0 || status.st_ino != named_) {
      sync_folder(path_.parent_path());
      named_ = status.st_ino;
    }
    const off_t begin = mend_tail(file);
    const off_t limit = begin > 0 && rotation_.is_old(status) ? 0 : rotation_.size();
    off_t end = begin;
    std::size_t count = 0;
    // An empty file takes a line of any size.
    for (; count < lines.size() && (end == 0 || end + std::ssize(lines[count].text) < limit);
         ++count)
      end += std::ssize(lines[count].text) + 1;
    if (count == 0) {
      rotation_.retire(file);
      return 0;
    }
    append_lines(file, lines.first(count), {begin, end});
    for (const Line& line : lines.first(count)) line.outcome->verdict = Verdict::accepted;
    // If the period ended during the write, the file's time no longer shows that it is old.
    if (begin > 0 && rotation_.is_old(status)) rotation_.retire(file);
    return count;
  }

  /// So that the last lines before a lull do not wait in an open file.
  void rotate_on_time(const Deadline& closing) {
    while (!closing.cancelled()) {
      try {
        closing.sleep(rotation_.until_next_period());
        if (!inode_at_path()) continue;
        const OpenFile file = open_locked(closing);
        if (rotation_.is_old(file.status()) && mend_tail(file) > 0) rotation_.retire(file);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The next line meets the same obstacle, and has a source to report it to.
      }
    }
  }

  std::filesystem::path path_;
  Rotation rotation_;
  /// The file whose name is known to be on disk.
  ino_t named_ = 0;
  std::jthread timer_;
  Worker worker_{Worker::Takes::all_that_wait, std::bind_front(&LineSink::send, this)};
};

}  // namespace

std::unique_ptr<Sink> make_line_sink(std::filesystem::path path, const Settings& rotate) {
  return std::make_unique<LineSink>(std::move(path), rotate);
}

}  // namespace rowcall::sink
