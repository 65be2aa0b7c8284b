#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "core/clock.hpp"

namespace rowcall::api {

/// Shares the status of all sources among the consoles that keep asking for it. An answer serves
/// for 50 times as long as it took to make, up to 5 s, so that any number of consoles cost about 2%
/// of a core. Safe for threads.
class Overview {
 public:
  /// Viewers are kept apart from those who see rows.
  std::string get(bool sees_rows, const std::function<std::string()>& make) {
    const std::lock_guard lock(mutex_);
    Answer& answer = answers_.at(sees_rows ? 1 : 0);
    const Time began = now();
    if (began >= answer.serves_until || answer.began < changed_.load()) {
      answer = {make(), began, now()};
      answer.serves_until += std::min<Duration>(50 * (now() - began), std::chrono::seconds(5));
    }
    return answer.text;
  }

  /// Someone has changed something, and expects to see that.
  void outdate() { changed_ = now(); }

 private:
  struct Answer {
    std::string text;
    Time began;
    Time serves_until;
  };

  std::mutex mutex_;
  std::array<Answer, 2> answers_;
  std::atomic<Time> changed_;
};

}  // namespace rowcall::api
