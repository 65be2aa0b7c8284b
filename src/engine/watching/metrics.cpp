#include "engine/watching/metrics.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <future>

#include "engine/watching/exposition.hpp"
#include "telemetry/log.hpp"
#include "telemetry/systemd.hpp"

namespace rowcall::engine {
namespace {

constexpr Duration patience_with_state = std::chrono::seconds(10);

/// Runs `work` at once, and then with `pause` between runs, until its thread is stopped.
std::jthread repeating(Duration pause, std::function<void()> work) {
  return std::jthread([pause, work = std::move(work)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any idle;
    for (Time next = now(); !stop.stop_requested();) {
      work();
      next = std::max(next + pause, now() + pause / 2);
      idle.wait_for(lock, stop, next - now(), [] { return false; });
    }
  });
}

/// Makes texts in turn, always on the same thread. malloc keeps for each of its arenas the most
/// that the threads there have used, so a scrape on any thread would cost its megabytes eight
/// times.
class Typist {
 public:
  std::string type(std::function<std::string()> work) {
    std::unique_lock lock(mutex_);
    std::future<std::string> text = jobs_.emplace_back(std::move(work)).get_future();
    lock.unlock();
    called_.notify_one();
    return text.get();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (called_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
      std::packaged_task<std::string()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any called_;
  std::deque<std::packaged_task<std::string()>> jobs_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace

Monitor::Monitor(Supervisor& supervisor, Duration patience)
    : supervisor_(supervisor),
      patience_(patience),
      engine_checker_(repeating(History::step, [this] { check_engine(); })),
      state_checker_(repeating(std::chrono::seconds(2), [this] { check_state(); })) {
  if (const auto limit = systemd::watchdog_limit()) {
    watchdog_feeder_ = repeating(*limit / 4, [this] {
      if (health().passed) systemd::feed_watchdog();
    });
  }
}

void Monitor::check_engine() {
  // The way of a poll: an alarm, a worker, and the locks of the supervisor and of each source.
  Workers& workers = supervisor_.workers();
  const auto done = std::make_shared<std::promise<void>>();
  Workers::Alarm alarm(workers, [&] {
    workers.run([this, done] {
      for (const auto& runner : supervisor_.runners({})) runner->sample();
      done->set_value();
    });
  });
  const std::future<void> answer = done->get_future();
  alarm.set(now());
  if (answer.wait_for(patience_) == std::future_status::timeout) {
    log::error(health().reason);
    answer.wait();
  }
  engine_answered_at_ = now();
}

void Monitor::check_state() {
  std::map<std::string, std::int64_t> dead_letters;
  try {
    for (const auto& [name, summary] : supervisor_.store().summaries())
      dead_letters[name] = summary.dead_letters;
  } catch (const Error& error) {
    if (!state_failed_.exchange(true)) log::error(error.what());
    return;
  }
  state_answered_at_ = now();
  if (state_failed_.exchange(false)) log::info("The state answers again.");
  const std::lock_guard lock(mutex_);
  dead_letters_ = std::move(dead_letters);
}

bool Monitor::reaches_state() const {
  return !state_failed_ && now() - state_answered_at_.load() < patience_with_state;
}

std::string Monitor::metrics() const {
  static Typist typist;
  return typist.type([this] {
    const auto runners = supervisor_.runners({});
    std::vector<Measured> sources;
    sources.reserve(runners.size());
    for (const auto& runner : runners)
      sources.push_back({&runner->plan(), runner->status(), runner->counts()});
    {
      const std::lock_guard lock(mutex_);
      for (Measured& source : sources) {
        if (const auto found = dead_letters_.find(source.plan->name());
            found != dead_letters_.end())
          source.dead_letters = found->second;
      }
    }
    return exposition(*supervisor_.setup(), sources, reaches_state() && !supervisor_.lacks_lease());
  });
}

Verdict Monitor::health() const {
  if (now() - engine_answered_at_.load() < patience_) return {true, "Working."};
  return {false,
          fmt::format("The engine has not answered for more than {}.", duration_text(patience_))};
}

Verdict Monitor::readiness() const {
  if (Verdict verdict = health(); !verdict.passed) return verdict;
  if (supervisor_.is_stopping()) return {false, "Stopping."};
  if (!supervisor_.is_running()) return {false, "Starting."};
  if (!reaches_state()) return {false, "The state cannot be reached."};
  if (supervisor_.lacks_lease()) return {false, "This instance has no lease in the state."};
  return {true, "Ready."};
}

}  // namespace rowcall::engine
