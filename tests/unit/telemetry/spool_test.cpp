#include "telemetry/spool.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace rowcall::log {
namespace {

TEST(Spool, DropsWhatABlockedReaderLeavesNoRoomForAndSaysHowMuch) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const int room = ::fcntl(ends[1], F_GETPIPE_SZ);
  ASSERT_EQ(::write(ends[1], std::string(room, ' ').data(), room), room);
  constexpr std::int64_t lines = 3000;
  std::string text;
  {
    Spool spool(ends[1], [](std::size_t lost) { return "lost " + std::to_string(lost) + "."; });
    for (int line = 0; line < lines; ++line) spool.write(std::string(999, 'x') + '\n');
    std::array<char, 4096> block{};
    while (!text.ends_with('.'))
      text.append(block.data(), ::read(ends[0], block.data(), block.size()));
  }
  const std::int64_t kept = std::ranges::count(text, '\n');
  EXPECT_GT(kept, 1000);
  EXPECT_TRUE(text.ends_with("\nlost " + std::to_string(lines - kept) + "."));
  for (const int end : ends) ::close(end);
}

}  // namespace
}  // namespace rowcall::log
