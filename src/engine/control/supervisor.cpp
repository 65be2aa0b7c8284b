#include "engine/control/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/control/forwarding.hpp"
#include "engine/control/seat.hpp"
#include "telemetry/log.hpp"

namespace rowcall::engine {

using namespace std::chrono_literals;

namespace {

std::int64_t settings_version(state::Store& store) {
  state::ShelfVersions versions = store.shelf_versions();
  return versions[settings_shelf] + versions[tables_shelf];
}

void log_new_problems(const std::vector<Setup::Problem>& known, const Setup& setup) {
  for (const Setup::Problem& problem : setup.problems()) {
    if (std::ranges::count(known, problem) > 0) continue;
    problem.section == "sources"
        ? log::error(problem.name, problem.text)
        : log::error(fmt::format("{}.{}: {}", problem.section, problem.name, problem.text));
  }
}

}  // namespace

Supervisor::Supervisor(const Setup& setup, std::unique_ptr<state::Store> store)
    : store_(std::move(store)),
      shared_(std::dynamic_pointer_cast<state::SharedDatabase>(store_->backend())),
      shelves_seen_(settings_version(*store_)),
      setup_(std::make_shared<Setup>(setup.joined(*store_))) {
  if (shared_) {
    seat_ = std::make_unique<Seat>(
        shared_, state::Member::Listeners{[this] { wake_keeper(); },
                                          std::bind_front(&Supervisor::begin_errand, this)});
  }
  tend();
  scout_.emplace(*store_, std::bind_front(&Supervisor::setup, this),
                 std::bind_front(&Supervisor::refresh, this));
  keeper_ = std::thread([this] { keep(); });
}

Supervisor::~Supervisor() {
  request_stop();
  scout_.reset();
  keeper_.join();
  await_errands();
  if (seat_) seat_->leave();
  await_errands();
}

void Supervisor::run() {
  log_new_problems({}, *setup());
  running_ = true;
  await_keeper(wake_keeper());
  scout_->keep_looking();
}

void Supervisor::find_tables() { scout_->look(until_stopped()); }

void Supervisor::reload(const Parts& parts) {
  adopt([&](const Setup& old) {
    Setup fresh = Setup::load(old.file(), parts, &old);
    if (fresh.state() != old.state()) throw UsageError("The state can change only with a restart.");
    return fresh;
  });
  await_keeper(wake_keeper());
}

void Supervisor::refresh() {
  adopt(std::identity{});
  await_keeper(wake_keeper());
}

void Supervisor::adopt(const std::function<Setup(const Setup&)>& load) {
  const std::lock_guard adopting(adopting_);
  const std::shared_ptr<const Setup> old = setup();
  const Setup loaded = load(*old);
  const std::int64_t version = settings_version(*store_);
  auto fresh = std::make_shared<Setup>(loaded.joined(*store_));
  if (running_) log_new_problems(old->problems(), *fresh);
  const std::lock_guard lock(mutex_);
  setup_ = std::move(fresh);
  shelves_seen_ = version;
}

void Supervisor::request_stop() {
  if (!stop_.request_stop()) return;
  crew_.close();
  wake_keeper();
}

std::int64_t Supervisor::wake_keeper() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
  return ++calls_;
}

void Supervisor::await_keeper(std::int64_t call) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return calls_answered_ >= call || is_stopping(); });
}

void Supervisor::keep() {
  constexpr Duration watch_interval = 500ms;
  std::string fault;
  Time watched_at = now();
  for (std::int64_t seen = 0; !is_stopping() || !crew_.names().empty();) {
    const Duration pause = crew_.is_changing() ? 10ms : watch_interval;
    std::unique_lock lock(mutex_);
    const bool called = changed_.wait_for(lock, pause, [&] { return calls_ != seen; });
    seen = calls_;
    lock.unlock();

    const bool cleared = crew_.clear_away();
    const bool is_due = now() - watched_at >= watch_interval;
    if (is_due) watched_at = now();
    // A stop does not wait for a state that is out of reach.
    if (is_stopping() && (!fault.empty() || !seat_)) continue;
    try {
      if (is_due && running_ && !is_stopping()) watch_shelves();
      if (!called && !cleared && (fault.empty() || !is_due)) continue;
      const bool is_done = tend();
      fault.clear();
      if (!is_done) continue;
    } catch (const std::exception& failure) {
      // The Monitor reports an outage.
      const auto* error = dynamic_cast<const Error*>(&failure);
      const bool passes = error != nullptr && error->kind() == ErrorKind::transient;
      if (std::exchange(fault, failure.what()) != failure.what() && !passes) log::error(fault);
    }
    lock.lock();
    calls_answered_ = seen;
    changed_.notify_all();
  }
}

bool Supervisor::tend() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Setup> setup = setup_;
  Seat::Wish wish{.running = running_ && !is_stopping()};
  if (!is_stopping()) wish.asked = {asked_.begin(), asked_.end()};
  lock.unlock();

  Holdings holdings;
  if (seat_) {
    wish.in_use = crew_.names();
    holdings = seat_->settle(*setup, wish);
    // A source may have come free because the console has just removed it.
    if (wish.running && (watch_shelves() || setup != this->setup())) return false;
  } else {
    for (const auto& plan : setup->plans()) holdings[plan->name()] = store_;
  }
  const bool is_done = crew_.match(*setup, holdings);
  if (wish.running) crew_.start();
  return is_done;
}

bool Supervisor::watch_shelves() {
  const std::int64_t version = settings_version(*store_);
  if (version == shelves_seen_) return false;
  try {
    adopt(std::identity{});
  } catch (const UsageError& error) {
    shelves_seen_ = version;
    log::error(fmt::format("The settings in the state have changed, but the old ones go on. {}",
                           error.what()));
  }
  wake_keeper();
  return true;
}

void Supervisor::begin_errand(std::int64_t id, std::string request) {
  const std::lock_guard lock(mutex_);
  errands_.remove_if(
      [](const auto& errand) { return errand.wait_for(Duration{}) == std::future_status::ready; });
  errands_.push_back(std::async(std::launch::async, [this, id, asked = std::move(request)] {
    serve_errand(*this, id, asked);
  }));
}

void Supervisor::await_errands() {
  // The futures wait as they are destroyed, which is after the lock has been let go.
  std::list<std::future<void>> errands;
  const std::lock_guard lock(mutex_);
  errands.swap(errands_);
}

std::shared_ptr<const Setup> Supervisor::setup() const {
  const std::lock_guard lock(mutex_);
  return setup_;
}

std::vector<std::shared_ptr<Runner>> Supervisor::runners(const std::string& name) const {
  std::vector<std::shared_ptr<Runner>> found;
  for (const auto& [source, post] : crew_.posts()) {
    if (name.empty() || source == name) found.emplace_back(post, &post->runner);
  }
  return found;
}

std::int64_t Supervisor::instance_id() const { return seat_ ? seat_->id() : 0; }

bool Supervisor::lacks_lease() const { return running_ && seat_ && !seat_->holds_lease(); }

std::shared_ptr<void> Supervisor::ask_for(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto entry = asked_.insert(name);
  lock.unlock();
  wake_keeper();
  return {this, [this, entry](void* /*self*/) {
            std::unique_lock relock(mutex_);
            asked_.erase(entry);
            relock.unlock();
            wake_keeper();
          }};
}

}  // namespace rowcall::engine
