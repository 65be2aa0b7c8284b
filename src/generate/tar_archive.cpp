#include <fmt/core.h>

#include <numeric>

#include "generate/service.hpp"

namespace rowcall::generate {

std::string tar_archive(const Service& service, std::string_view folder) {
  constexpr std::size_t block = 512;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(calendar_now().time_since_epoch());
  std::string archive;
  for (const File& file : service.files) {
    // The offsets are those of POSIX's ustar header.
    std::string header(block, '\0');
    const auto put = [&](std::size_t offset, std::string_view text) {
      header.replace(offset, text.size(), text);
    };
    put(0, file.path);
    put(100, file.is_executable ? "0000755" : "0000644");
    put(108, "0000000");
    put(116, "0000000");
    put(124, fmt::format("{:011o}", file.content.size()));
    put(136, fmt::format("{:011o}", seconds.count()));
    put(148, "        0");
    put(257, "ustar");
    put(263, "00");
    put(345, folder);
    const auto add_byte = [](unsigned sum, unsigned char byte) { return sum + byte; };
    put(148,
        fmt::format("{:06o}{}", std::accumulate(header.begin(), header.end(), 0U, add_byte), '\0'));
    archive += header + file.content;
    archive.append((block - file.content.size() % block) % block, '\0');
  }
  return archive.append(2 * block, '\0');
}

}  // namespace rowcall::generate
