#include "sink/file/folder_sink.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "core/text.hpp"
#include "sink/file/open_file.hpp"
#include "sink/lines.hpp"
#include "sink/system_error.hpp"
#include "sink/worker.hpp"

namespace rowcall::sink {
namespace {

constexpr std::string_view temporary_prefix = ".rowcall-";
constexpr std::size_t files_per_sync = 64;

std::string_view extension_for(std::string_view content_type) {
  const std::string_view type = trim(content_type.substr(0, content_type.find(';')));
  if (type.ends_with("json")) return "json";
  if (type.ends_with("xml")) return "xml";
  if (type.ends_with("avro")) return "avro";
  return type.starts_with("text/") ? "txt" : "bin";
}

/// Gives each message the number that its file's name starts with: the time in microseconds, made
/// to rise. A message that is repeated after a crash gets the number of the file that it left.
class Stamps {
 public:
  /// Takes note of a file that is already in the folder.
  void saw(std::string_view name) {
    if (name.size() < 50 || name[16] != '-') return;
    const auto stamp = parse_number<std::int64_t>(name.substr(0, 16));
    if (!stamp) return;
    latest_ = std::max(latest_, *stamp);
    found_.push_back({Hash::of(name.substr(17, 32)), *stamp});
    if (found_.size() == remembered + remembered / 4) keep_newest();
  }

  void saw_all() {
    keep_newest();
    std::ranges::sort(found_, {}, &Found::id);
  }

  std::int64_t stamp_for(std::string_view id) {
    const Hash wanted = Hash::of(id);
    const auto found = std::ranges::lower_bound(found_, wanted, {}, &Found::id);
    if (found != found_.end() && found->id == wanted) return found->stamp;
    return latest_ = std::max(latest_ + 1, calendar_now().time_since_epoch().count());
  }

 private:
  struct Found {
    Hash id;
    std::int64_t stamp;
  };

  /// Only messages in flight are repeated, and those have the newest files.
  static constexpr std::size_t remembered = 100'000;

  void keep_newest() {
    if (found_.size() <= remembered) return;
    std::ranges::nth_element(found_, found_.begin() + remembered, std::greater(), &Found::stamp);
    found_.resize(remembered);
  }

  std::vector<Found> found_;
  std::int64_t latest_ = 0;
};

class FolderSink final : public Sink {
 public:
  explicit FolderSink(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::string check(const Deadline& /*deadline*/) override {
    check_folder(folder_);
    if (::access(folder_.c_str(), F_OK) != 0)
      return fmt::format("The folder {} does not exist yet, and can be made.", folder_.native());
    return fmt::format("Files can be made in the folder {}.", folder_.native());
  }

  void expect(const Feed& feed) override { require_bodies_suffice(*feed.blank); }

  void write(std::shared_ptr<Shipment> shipment) override { worker_.add(std::move(shipment)); }

  std::size_t largest_shipment() const override { return 4 * files_per_sync; }

 private:
  void send(Shipments shipments, const Deadline& closing) {
    Shipment& shipment = *shipments[0];
    for (std::span rest(shipment.outcomes); !rest.empty() && !shipment.stream->halted;) {
      closing.check(folder_.native());
      make_folder(folder_);
      const OpenFile folder(folder_, O_RDONLY | O_DIRECTORY);
      folder.lock(closing);
      const auto group = rest.first(std::min(rest.size(), files_per_sync));
      try {
        if (!stamps_) stamps_ = survey();
        write_group(*shipment.batch, group, *stamps_);
      } catch (...) {
        stamps_.reset();  // The next survey finds what this group left behind.
        throw;
      }
      rest = rest.subspan(group.size());
    }
  }

  /// Also removes temporary files: a writer holds the folder's lock for as long as it needs any.
  Stamps survey() const {
    Stamps stamps;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
      const std::string name = entry.path().filename();
      if (name.starts_with(temporary_prefix) && name.ends_with(".tmp"))
        ::unlink(entry.path().c_str());
      else
        stamps.saw(name);
    }
    if (error) throw system_error("list", folder_.native(), error.value());
    stamps.saw_all();
    return stamps;
  }

  void write_group(const Batch& batch, std::span<Outcome> group, Stamps& stamps) const {
    std::vector<std::pair<OpenFile, std::filesystem::path>> files;
    for (const Outcome& outcome : group) {
      const Message& message = batch.messages[outcome.message];
      const std::string id = message.id.hex();
      OpenFile file(folder_ / fmt::format("{}{}.tmp", temporary_prefix, files.size()),
                    O_WRONLY | O_CREAT | O_EXCL);
      file.write(batch.text(message.body));
      // Starting every write before the first sync lets the group share one journal commit.
      ::sync_file_range(file.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
      files.emplace_back(std::move(file),
                         folder_ / fmt::format("{:016}-{}.{}", stamps.stamp_for(id), id,
                                               extension_for(batch.content_type)));
    }
    for (const auto& [file, target] : files) file.sync();
    for (const auto& [file, target] : files) {
      if (::rename(file.path().c_str(), target.c_str()) != 0)
        throw system_error("make", target.native());
    }
    sync_folder(folder_);
    for (Outcome& outcome : group) outcome.verdict = Verdict::accepted;
  }

  std::filesystem::path folder_;
  std::optional<Stamps> stamps_;
  Worker worker_{Worker::Takes::one_at_a_time, std::bind_front(&FolderSink::send, this)};
};

}  // namespace

std::unique_ptr<Sink> make_folder_sink(std::filesystem::path folder) {
  return std::make_unique<FolderSink>(std::move(folder));
}

}  // namespace rowcall::sink
