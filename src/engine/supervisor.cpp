#include "engine/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "telemetry/log.hpp"

namespace rowcall::engine {

Supervisor::Supervisor(Setup setup, std::unique_ptr<state::Store> store)
    : store_(std::move(store)), setup_(std::make_shared<Setup>(std::move(setup))) {
  add_runners();
}

Supervisor::~Supervisor() { request_stop(); }

void Supervisor::add_runners() {
  for (const auto& plan : setup_->plans()) {
    if (runners_.contains(plan->name())) continue;
    if (plan->take_over_old_name(*store_)) {
      log::info(fmt::format("{}: Took over the state of '{}'.", plan->name(),
                            plan->settings["renamed_from"].text));
    }
    runners_[plan->name()] = std::make_shared<Runner>(plan, *store_, workers_);
  }
}

void Supervisor::start_runners() {
  std::map<const db::Database*, std::vector<Runner*>> listening;
  for (const auto& [name, runner] : runners_) {
    runner->follow_schedule();
    const Plan& plan = runner->plan();
    if (plan.settings.has("wake_on")) listening[plan.database.get()].push_back(runner.get());
  }
  for (auto& [database, runners] : listening) listeners_.emplace_back(std::move(runners));
}

void Supervisor::run() {
  const std::lock_guard lock(mutex_);
  running_ = true;
  start_runners();
}

bool Supervisor::is_running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

void Supervisor::reload(const Parts& parts) {
  const std::lock_guard lock(mutex_);
  Setup fresh = Setup::load(setup_->file(), parts, setup_.get());
  if (fresh.state_folder() != setup_->state_folder()) {
    throw UsageError("The state folder can change only with a restart.");
  }
  adopt(std::move(fresh));
}

void Supervisor::refresh() {
  const std::lock_guard lock(mutex_);
  adopt(*setup_);
}

std::shared_ptr<const Setup> Supervisor::setup() const {
  const std::lock_guard lock(mutex_);
  return setup_;
}

void Supervisor::adopt(Setup fresh) {
  listeners_.clear();
  const auto is_outdated = [&](const auto& entry) {
    return std::ranges::none_of(
        fresh.plans(), [&](const auto& plan) { return plan.get() == &entry.second->plan(); });
  };
  for (const auto& entry : runners_) {
    if (is_outdated(entry)) entry.second->request_stop();
  }
  for (const auto& entry : runners_) {
    if (is_outdated(entry)) entry.second->await_stop();
  }
  std::erase_if(runners_, is_outdated);
  setup_ = std::make_shared<Setup>(std::move(fresh));
  add_runners();
  if (running_) start_runners();
}

void Supervisor::request_stop() {
  stopping_ = true;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, runner] : runners_) runner->request_stop();
}

std::vector<std::shared_ptr<Runner>> Supervisor::runners(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Runner>> found;
  for (const auto& plan : setup_->plans(name)) found.push_back(runners_.at(plan->name()));
  return found;
}

}  // namespace rowcall::engine
