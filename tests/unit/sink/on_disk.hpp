#pragma once

#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <set>
#include <sstream>

#include "core/text.hpp"
#include "sink/file/file_sink.hpp"
#include "sink/shipping.hpp"

namespace rowcall::sink::testing {

namespace fs = std::filesystem;

inline std::string contents(const fs::path& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline Texts lines_in(const std::string& text) {
  const auto lines = split(text, "\n");
  EXPECT_EQ(lines.back(), "") << "The last line is not finished.";
  return {lines.begin(), lines.end() - 1};
}

/// No file can grow past `size` for as long as this lives, as on a full disk.
class SizeLimit {
 public:
  SizeLimit(rlim_t size, sighandler_t on_reaching) : handler_(std::signal(SIGXFSZ, on_reaching)) {
    ::getrlimit(RLIMIT_FSIZE, &saved_);
    const rlimit lower{size, saved_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~SizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &saved_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_;
  rlimit saved_{};
};

class OnDisk : public ::testing::Test {
 protected:
  OnDisk() {
    std::string name = fs::temp_directory_path() / "rowcall-sink-XXXXXX";
    root = ::mkdtemp(name.data());
    out = root / "out";
  }
  ~OnDisk() override { fs::remove_all(root); }

  std::unique_ptr<Sink> open(const std::string& setting) const {
    return make_sink(file_kind(), fmt::format("{{{}: '{}'}}", setting, out.native()));
  }
  std::string send(const std::string& setting, const Texts& bodies) const {
    const auto sink = open(setting);
    return Sent(*sink, batch_of(bodies)).verdicts();
  }
  Texts names() const {
    std::set<std::string> sorted;
    for (const auto& entry : fs::directory_iterator(out)) sorted.insert(entry.path().filename());
    return {sorted.begin(), sorted.end()};
  }

  fs::path root;
  fs::path out;
};

}  // namespace rowcall::sink::testing
