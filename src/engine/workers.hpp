#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/clock.hpp"

namespace rowcall::engine {

class Turnstile;

/// The threads that sources share. A task never waits for a thread, since the others may be blocked
/// on something slow, unless the system refuses one. A thread that has been idle for a while ends.
class Workers {
 public:
  Workers();
  /// Waits for the tasks that are running. No Alarm may be left.
  ~Workers();

  void run(std::function<void()> task);
  /// The way in for the polls of one database.
  Turnstile& turnstile(const std::string& database);

  /// A time for a source's first poll: now, or just after the last one that was given. Sources that
  /// start together then poll in turn ever after, on a few threads rather than one each.
  Time staggered_start();

  /// Calls a function at a time. The function must be quick.
  class Alarm {
   public:
    Alarm(Workers& workers, std::function<void()> ring)
        : workers_(workers), ring_(std::move(ring)) {}
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    /// Waits for a call that is under way.
    ~Alarm();

    /// Replaces any earlier time.
    void set(Time at);

   private:
    friend class Workers;

    Workers& workers_;
    std::function<void()> ring_;
    std::optional<std::multimap<Time, Alarm*>::iterator> entry_;
  };

 private:
  void work(std::list<std::thread>::iterator self);
  void keep_time(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::deque<std::function<void()>> tasks_;
  std::list<std::thread> threads_;
  std::list<std::thread> ended_;
  /// The last to come is the first to be woken, so that those that are not needed can end.
  std::vector<std::condition_variable*> idle_;
  Time last_start_{};
  bool closing_ = false;

  std::mutex alarms_mutex_;
  std::condition_variable_any alarms_changed_;
  std::multimap<Time, Alarm*> alarms_;
  const Alarm* ringing_ = nullptr;
  std::jthread timekeeper_;

  /// Under `mutex_`. They hold alarms, so they go first.
  std::map<std::string, std::unique_ptr<Turnstile>> turnstiles_;
};

}  // namespace rowcall::engine
