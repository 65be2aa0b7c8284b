#include "engine/control/runner.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/control/turnstile.hpp"
#include "engine/delivery/recovery.hpp"
#include "engine/watching/status.hpp"
#include "telemetry/log.hpp"

namespace rowcall::engine {

using namespace std::chrono_literals;

namespace {

/// Of the oldest page that sinks have yet to settle.
Duration age_of(const Courier::View& view) {
  return view.oldest ? now() - *view.oldest : Duration{};
}

/// Any other schedule begins with a poll, which makes up for all that an earlier runner left.
bool keeps_set_times(const Plan& plan) { return plan.settings.has("cron"); }

}  // namespace

class Runner::Turn {
 public:
  enum class By : std::uint8_t { schedule, command, interruption };

  Turn(Runner& runner, By by) : runner_(runner) {
    std::unique_lock lock(runner.mutex_);
    const int command = by == By::schedule ? 0 : 1;
    runner.commands_waiting_ += command;
    while (runner.turn_taken_ || runner.commands_waiting_ * (1 - command) > 0) {
      if (by == By::interruption) runner.interruption_.request_stop();
      runner.changed_.wait(lock);
    }
    runner.commands_waiting_ -= command;
    runner.turn_taken_ = true;
    if (!runner.stopping_) runner.interruption_ = {};
    interruption_ = runner.interruption_;
    stop_ = Deadline(interruption_.get_token());
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock(runner_.mutex_);
    runner_.turn_taken_ = false;
    runner_.changed_.notify_all();
    runner_.wake();
  }

  const Deadline& stop() const { return stop_; }
  const std::stop_source& interruption() const { return interruption_; }

 private:
  Runner& runner_;
  std::stop_source interruption_{std::nostopstate};
  Deadline stop_;
};

Runner::Runner(std::shared_ptr<const Plan> plan, state::Store& store, Workers& workers)
    : plan_(std::move(plan)),
      store_(store),
      workers_(workers),
      poller_(*plan_, store, workers,
              [this] {
                announce();
                if (poller_.view().stoppage) nudge();
              }),
      alarm_(workers, [this] {
        const std::lock_guard lock(mutex_);
        wake();
      }) {
  const state::Summary summary = store.summary(plan_->name());
  Status saved = saved_status(*plan_, summary);
  has_past_ = !summary.identity.empty();
  on_ = saved.on;
  health_ = std::move(saved.health);
  saved_problem_ = health_.gist();
  saved_arrears_ = health_.arrears.since().has_value();
}

Runner::~Runner() {
  request_stop();
  await_stop();
}

void Runner::await_stop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !working_; });
}

bool Runner::has_stopped() const {
  const std::lock_guard lock(mutex_);
  return stopping_ && !working_;
}

void Runner::request_stop() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  interruption_.request_stop();
  if (!std::exchange(working_, true)) workers_.run([this] { work(); });
}

void Runner::follow_schedule() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(scheduled_, true)) return;
  health_.error.reset();
  first_poll_at_ = workers_.staggered_start();
  due_ = first_due();
  alarm_.set(first_poll_at_);
}

Time Runner::first_due() const {
  // Longer than a source takes to move to another instance, or to restart.
  constexpr Duration handover = 30s;
  const Time calendar = calendar_now();
  const std::optional<Time>& since = health_.arrears.since();
  const bool was_cut_short = since && (plan_->drains() || health_.last_good_poll < since);
  const Time unserved = std::max(calendar - handover, health_.last_good_poll.value_or(Time{}));
  const bool was_missed = has_past_ && plan_->schedule->first(unserved) < calendar;
  return was_cut_short || was_missed ? calendar : plan_->schedule->first(calendar);
}

void Runner::nudge() {
  const std::lock_guard lock(mutex_);
  nudged_ = true;
  wake();
}

void Runner::set_listening_fault(std::string fault) {
  {
    const std::lock_guard lock(mutex_);
    listening_fault_ = std::move(fault);
  }
  announce();
}

void Runner::wake() {
  if (!scheduled_ || !on_ || stopping_ || std::exchange(working_, true)) return;
  const db::Database& database = *plan_->database;
  workers_.turnstile(database.name()).pass(database.load().most, [this] { work(); });
}

Duration Runner::time_to_next_poll() {
  if (health_.error && retry_at_) return *retry_at_ - now();
  if (nudged_ || !started_) return first_poll_at_ - now();
  const Time calendar = calendar_now();
  if (calendar < last_began_) {
    // The clock was set back.
    last_began_ = calendar;
    due_ = plan_->schedule->next(calendar, calendar);
  }
  return std::min(due_ - calendar, retry_at_ ? *retry_at_ - now() : forever);
}

void Runner::work() {
  std::unique_lock lock(mutex_);
  // One poll only, so that a source that is always due takes its turn with the others.
  if (!stopping_ && on_ && time_to_next_poll() <= Duration::zero()) {
    lock.unlock();
    attempt(Turn(*this, Turn::By::schedule));
    lock.lock();
  }
  if (stopping_) {
    lock.unlock();
    const Turn turn(*this, Turn::By::interruption);
    if (unsaved_ || status().health.gist() != saved_problem_) save_health(true);
    poller_.wind_down();
  } else if (on_) {
    // The calendar may jump meanwhile, so a long wait is taken in steps.
    alarm_.set(now() + std::min<Duration>(time_to_next_poll(), 10s));
  }
  if (!lock) lock.lock();
  working_ = false;
  changed_.notify_all();
}

void Runner::attempt(const Turn& turn) {
  std::unique_lock lock(mutex_);
  if (!on_ || stopping_ || time_to_next_poll() > Duration::zero()) return;
  const Time began = calendar_now();
  const bool is_due = began >= due_;
  const bool polls = std::exchange(nudged_, false) || is_due || (started_ && retry_at_);
  // With set times, a poll is over only once its rows are through, so that a successor can tell.
  const bool settles = health_.error || keeps_set_times(*plan_);
  const auto mode = settles ? Poller::Mode::probing : Poller::Mode::scheduled;
  lock.unlock();

  const db::Borrower::Visit visit(borrower_, turn.interruption());
  const Poller::Result result = polls ? poll(mode, turn.stop()) : poller_.start(turn.stop());
  record(result, false);

  lock.lock();
  if (visit.was_evicted() && result.error) {
    nudged_ |= polls;
    return;
  }
  started_ |= polls || !result.error;
  last_began_ = began;
}

Poller::Result Runner::poll(Poller::Mode mode, const Deadline& stop) {
  const Time began = calendar_now();
  const Time started = now();
  const Duration in_flight = age_of(poller_.view());
  std::unique_lock lock(mutex_);
  health_.arrears.begin_poll(std::min(began - in_flight, scheduled_ ? due_ : began));
  lock.unlock();
  if (mode != Poller::Mode::asked && keeps_set_times(*plan_)) save_health(false);

  Poller::Result result = poller_.poll(mode, stop, [this] { record({.polled = true}, false); });
  const Arrears::Left left = left_by(result);

  lock.lock();
  health_.arrears.end_poll(began, left);
  ++counts_.polls;
  counts_.polling += now() - started;
  if (mode != Poller::Mode::asked && began >= due_ && !stop.cancelled()) {
    // A short wait for its turn does not put off the polls that follow.
    const bool keeps_step = started_ && began - due_ < plan_->schedule->interval();
    due_ = plan_->schedule->next(keeps_step ? due_ : began, calendar_now());
  }
  return result;
}

Arrears::Left Runner::left_by(const Poller::Result& result) {
  const Courier::View view = poller_.view();
  const std::int64_t rows = view.done.rows - view.done.late;
  const bool moved = std::exchange(rows_at_last_poll_, rows) != rows;
  const source::Condition condition = poller_.condition().value_or(source::Condition{});
  if (result.error || result.backlog || view.trouble || !condition.fault.empty())
    return Arrears::Left::rows;
  if (!result.waiting && condition.held_by.empty()) return Arrears::Left::nothing;
  return moved && !condition.held_by.empty() ? Arrears::Left::newer_rows : Arrears::Left::rows;
}

void Runner::record(const Poller::Result& result, bool save) {
  std::unique_lock lock(mutex_);
  if (!result.error || result.error->kind() != ErrorKind::cancelled) {
    health_.error = result.error;
    if (poller_.condition()) health_.condition = *poller_.condition();
    retry_at_.reset();
    if (result.error) {
      ++counts_.errors;
      health_.condition.held_by.clear();
      const Duration pause =
          result.retry_at_once ? Duration{} : backoff_.next(result.error->kind());
      retry_at_ = std::max(now() + pause, result.retry_after);
    } else {
      backoff_.reset();
      if (result.waiting) retry_at_ = now() + 200ms;
      if (result.polled && !poller_.view().trouble) health_.last_good_poll = calendar_now();
    }
  }
  lock.unlock();
  announce();
  save_health(save);
}

void Runner::save_health(bool at_once) {
  const Health health = status().health;
  std::string problem = health.gist();
  const bool has_arrears = health.arrears.since().has_value();
  const bool has_news = problem != saved_problem_ || (saved_arrears_ && !has_arrears);
  unsaved_ = !at_once && !has_news && now() - saved_at_ < 1min;
  if (unsaved_) return;
  try {
    store_.commit(plan_->name(), {.status = health.pack()});
    saved_problem_ = std::move(problem);
    saved_arrears_ = has_arrears;
    saved_at_ = now();
  } catch (const Error&) {
    unsaved_ = true;  // Saving progress meets the same fault, and reports it.
  }
}

void Runner::announce() {
  const Health health = status().health;
  const std::string problem = health.problem();
  const std::string& holder = health.condition.held_by;
  const std::lock_guard lock(mutex_);
  if (stopping_) return;
  if (std::exchange(announced_, problem) != problem) {
    if (!problem.empty()) health_.last_problem = {calendar_now(), problem};
    problem.empty() ? log::info(plan_->name(), "Working again.")
                    : log::error(plan_->name(), problem);
  }
  if (std::exchange(announced_holder_, holder) != holder && !holder.empty()) {
    log::info(plan_->name(), fmt::format("Rows are waiting for the transaction of {}.", holder));
  }
}

Runner::Status Runner::status() const {
  const Courier::View view = poller_.view();
  const std::lock_guard lock(mutex_);
  Status status{on_, turn_taken_ || view.busy, health_, {}, history_};
  if (scheduled_ && on_) {
    const Time calendar = calendar_now();
    const Time since = std::min(due_, health_.arrears.since().value_or(due_));
    status.lag = std::max(calendar - since, age_of(view));
  }
  if (view.trouble) status.health.error = view.trouble->error;
  if (status.health.condition.fault.empty()) status.health.condition.fault = listening_fault_;
  return status;
}

Runner::Counts Runner::counts() const {
  Courier::View view = poller_.view();
  const std::lock_guard lock(mutex_);
  Counts counts = counts_;
  counts.done = view.done;
  counts.sinks = std::move(view.sinks);
  counts.sinks.resize(plan_->sinks.size());
  return counts;
}

void Runner::sample() {
  const Status current = status();
  auto longer = std::make_shared<History>(*current.history);
  longer->add(now(), poller_.view().done.rows, current.lag.value_or(Duration{}));
  const std::lock_guard lock(mutex_);
  history_ = std::move(longer);
}

Runner::Report Runner::poll_now() {
  const Turn turn(*this, Turn::By::command);
  if (!status().on) {
    throw Error(ErrorKind::bad_setup, fmt::format("The source is switched off. Switch it on with: "
                                                  "rowcall switch {} on",
                                                  plan_->name()));
  }
  const state::Tally before = poller_.view().done;
  const Time began = now();
  Backoff backoff;
  Poller::Result result;
  for (;;) {
    result = poll(Poller::Mode::asked, turn.stop());
    if (!result.error) break;
    if (result.retry_at_once) continue;
    const Time again = std::max(now() + backoff.next(ErrorKind::transient), result.retry_after);
    const Duration patience = result.retry_after > now() ? 30s : 3s;
    if (result.error->kind() != ErrorKind::transient || again > began + patience) break;
    try {
      turn.stop().sleep(again - now());
    } catch (const Error&) {
      break;  // What went wrong before the stop is the better report.
    }
  }
  record(result, true);
  // So that the count includes what was in flight.
  if (turn.stop().cancelled()) poller_.wind_down();
  const Courier::View view = poller_.view();
  Report report{view.done - before, status().health};
  if (result.error) report.health.error = result.error;
  if (report.health.error) report.tally += view.unfinished;
  return report;
}

Runner::Report Runner::retry(const std::function<bool(const state::DeadLetter&)>& chosen,
                             std::int64_t& tried) {
  const Turn turn(*this, Turn::By::command);
  const state::Tally before = poller_.view().done;
  const Poller::Result result = poller_.retry(chosen, tried, turn.stop());
  return {poller_.view().done - before, {.error = result.error}};
}

void Runner::switch_to(bool on) {
  if (const Status current = status(); on && current.on && current.polling) {
    // It is not interrupted if it has shown that it works.
    const bool has_started = !store_.summary(plan_->name()).identity.empty();
    if (poller_.view().busy || (has_started && !current.health.error)) return;
  }
  const Turn turn(*this, Turn::By::interruption);
  // A runner that a reload has replaced must not save a switch that its successor will not see.
  turn.stop().check("The source");
  poller_.wind_down();
  if (on) {
    if (const auto error = poller_.start(turn.stop()).error) throw Error(*error);
  }
  const bool as_in_file = on == plan_->settings["enabled"].boolean();
  store_.set_switch(plan_->name(), as_in_file ? std::nullopt : std::optional(on));
  record({}, true);
  const std::lock_guard lock(mutex_);
  on_ = on;
  health_.arrears = Arrears();
  due_ = plan_->schedule->first(calendar_now());
}

void Runner::move_to(const std::string& value) {
  const Turn turn(*this, Turn::By::interruption);
  turn.stop().check("The source");
  poller_.wind_down();
  move_position(*plan_, store_, value, turn.stop());
  store_.commit(plan_->name(), {.status = ""});
  const std::lock_guard lock(mutex_);
  health_ = {};
  retry_at_.reset();
}

}  // namespace rowcall::engine
