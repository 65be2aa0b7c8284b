#include "telemetry/process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

namespace rowcall::telemetry {
namespace {

const Time process_start = calendar_now();

std::int64_t entries_in(const char* folder) {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator(folder, ignored), {});
}

}  // namespace

ProcessFigures process_figures() {
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  static_assert(CLOCKS_PER_SEC == Duration::period::den);
  return {.release = ROWCALL_VERSION,
          .started = process_start,
          .cpu = Duration(std::clock()),
          .resident_bytes = resident_pages * ::sysconf(_SC_PAGESIZE),
          .threads = entries_in("/proc/self/task"),
          .open_descriptors = entries_in("/proc/self/fd"),
          .most_descriptors = static_cast<std::int64_t>(descriptors.rlim_cur)};
}

}  // namespace rowcall::telemetry
