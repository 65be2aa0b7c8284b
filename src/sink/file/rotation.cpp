#include "sink/file/rotation.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "core/text.hpp"
#include "sink/file/append_note.hpp"
#include "sink/system_error.hpp"

namespace rowcall::sink {
namespace {

/// `out-20270102T110233.123456Z.jsonl`, which sorts before `out.jsonl`.
std::string retired_name(const std::filesystem::path& path, Time stamp) {
  const auto [seconds, fraction] = std::div(stamp.time_since_epoch().count(), 1'000'000L);
  return fmt::format("{}-{:%Y%m%dT%H%M%S}.{:06}Z{}", path.stem().native(), fmt::gmtime(seconds),
                     fraction, path.extension().native());
}

std::optional<Time> stamp_in(const std::string& name, const std::filesystem::path& path) {
  const std::string start = path.stem().native() + '-';
  if (!name.starts_with(start)) return std::nullopt;
  std::tm calendar{};
  const char* rest = ::strptime(name.c_str() + start.size(), "%Y%m%dT%H%M%S.", &calendar);
  if (rest == nullptr) return std::nullopt;
  const Time stamp(std::chrono::seconds(::timegm(&calendar)) +
                   Duration(parse_number<int>(std::string_view(rest).substr(0, 6)).value_or(0)));
  return retired_name(path, stamp) == name ? std::optional(stamp) : std::nullopt;
}

}  // namespace

Setting Rotation::setting() {
  return {.name = "rotate",
          .kind = Setting::Kind::group,
          .help =
              "With `path`: renames the file, with the time before its extension, and starts "
              "a new one. No file is ever deleted.",
          .fields = {{.name = "size",
                      .kind = Setting::Kind::size,
                      .help = "No file grows past this, unless by its only line.",
                      .least = 1024},
                     {.name = "age",
                      .kind = Setting::Kind::duration,
                      .help = "No file spans more than this. Periods follow the clock in UTC: "
                              "`1h` ends on the hour, and `1d` at midnight.",
                      .least = 1'000'000}}};
}

Rotation::Rotation(const Settings& settings)
    : is_on_(settings.given),
      size_(settings.has("size") ? settings["size"].integer() : std::numeric_limits<off_t>::max()),
      age_(settings.has("age") ? settings["age"].duration() : forever) {
  if (is_on_ && !settings.has("size") && !settings.has("age"))
    settings.fail("`rotate` needs a `size`, an `age` or both.");
}

bool Rotation::is_old(const struct stat& status) const {
  const Duration written =
      std::chrono::seconds(status.st_mtim.tv_sec) + Duration(status.st_mtim.tv_nsec / 1000);
  return has_age() && written / age_ < calendar_now().time_since_epoch() / age_;
}

Duration Rotation::until_next_period() const {
  return age_ - calendar_now().time_since_epoch() % age_;
}

void Rotation::retire(const OpenFile& file) {
  const std::filesystem::path& path = file.path();
  const auto retired = path.parent_path() / retired_name(path, next_stamp(path));
  file.sync();
  remove_note(file);
  if (std::rename(path.c_str(), retired.c_str()) != 0) throw system_error("rotate", path.native());
  sync_folder(path.parent_path());
}

/// The time, made to rise, so that names keep their order when the clock is set back.
Time Rotation::next_stamp(const std::filesystem::path& path) {
  const std::scoped_lock lock(mutex_);
  if (!latest_) {
    Time latest{};
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), error))
      latest = std::max(latest, stamp_in(entry.path().filename(), path).value_or(Time()));
    if (error) throw system_error("list", path.parent_path().native(), error.value());
    latest_ = latest;
  }
  // Another writer may have taken the name since.
  do {
    latest_ = std::max(*latest_ + Duration(1), calendar_now());
  } while (std::filesystem::exists(path.parent_path() / retired_name(path, *latest_)));
  return *latest_;
}

}  // namespace rowcall::sink
