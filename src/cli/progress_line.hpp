#pragma once

#include <functional>
#include <map>
#include <string>

#include "engine/control/operations.hpp"

namespace rowcall::cli {

/// Shows how far a long backlog has come, on one line of standard error, if that is a terminal.
class ProgressLine {
 public:
  /// `status` gives what the operation of that name does, which may be brief.
  explicit ProgressLine(std::function<engine::Json()> status);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show({}); }

  /// Call it several times a second.
  void update();

 private:
  /// Where a source stood when its poll was first seen.
  struct Start {
    Time at;
    std::int64_t rows = 0;
  };

  void show(const std::string& text);

  std::function<engine::Json()> status_;
  bool is_terminal_;
  bool shown_ = false;
  Time updated_at_ = now();
  std::map<std::string, Start> starts_;
};

}  // namespace rowcall::cli
