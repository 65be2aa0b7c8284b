#include "engine/control/crew.hpp"

#include <fmt/core.h>

#include "telemetry/log.hpp"

namespace rowcall::engine {

bool Crew::match(const Setup& setup, const Holdings& holdings) {
  std::set<const Plan*> current;
  for (const auto& plan : setup.plans()) current.insert(plan.get());
  const auto before = posts();
  bool any_outdated = false;
  for (const auto& [name, post] : before) {
    const bool is_outdated = !current.contains(&post->runner.plan());
    const auto held = holdings.find(name);
    if (is_outdated || held == holdings.end() || held->second != post->store) retire(name);
    any_outdated |= is_outdated;
  }
  // A successor may have another name, or another sink on the same file.
  if (any_outdated) return false;
  for (const auto& plan : setup.plans()) {
    const auto held = holdings.find(plan->name());
    if (held != holdings.end() && !before.contains(plan->name())) add(plan, held->second);
  }
  return true;
}

void Crew::add(const std::shared_ptr<Plan>& plan, const std::shared_ptr<state::Store>& store) {
  if (plan->take_over_old_name(*store)) {
    log::info(plan->name(),
              fmt::format("Took over the state of '{}'.", plan->settings["renamed_from"].text));
  }
  auto post = std::make_shared<Post>(plan, store, workers_);
  const std::lock_guard lock(mutex_);
  if (!closed_) posts_[plan->name()] = std::move(post);
}

void Crew::retire(const std::string& name) {
  const std::lock_guard lock(mutex_);
  retiring_.insert(name);
  posts_.at(name)->runner.request_stop();
}

void Crew::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& [name, post] : posts_) {
    retiring_.insert(name);
    post->runner.request_stop();
  }
}

void Crew::start() {
  std::map<const db::Database*, std::vector<std::shared_ptr<Post>>> listening;
  for (const std::string& name : names()) {
    const std::shared_ptr<Post> post = find(name);
    if (!post) continue;
    post->runner.follow_schedule();
    const Plan& plan = post->runner.plan();
    if (plan.settings.has("wake_on")) listening[plan.database.get()].push_back(post);
  }
  std::erase_if(hearings_,
                [&](const auto& entry) { return entry.second.posts != listening[entry.first]; });
  for (const auto& [database, posts] : listening) {
    if (posts.empty() || hearings_.contains(database)) continue;
    std::vector<Runner*> runners;
    for (const auto& post : posts) runners.push_back(&post->runner);
    hearings_[database] = {posts, std::make_unique<Listener>(std::move(runners))};
  }
}

bool Crew::clear_away() {
  // They are destroyed after the lock has been let go.
  std::vector<std::shared_ptr<Post>> stopped;
  const std::lock_guard lock(mutex_);
  std::erase_if(retiring_, [&](const std::string& name) {
    if (!posts_.at(name)->runner.has_stopped()) return false;
    stopped.push_back(std::move(posts_.extract(name).mapped()));
    return true;
  });
  return !stopped.empty();
}

std::shared_ptr<Post> Crew::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = posts_.find(name);
  return found == posts_.end() || retiring_.contains(name) ? nullptr : found->second;
}

std::map<std::string, std::shared_ptr<Post>> Crew::posts() const {
  const std::lock_guard lock(mutex_);
  return posts_;
}

std::set<std::string> Crew::names() const {
  const std::lock_guard lock(mutex_);
  std::set<std::string> names;
  for (const auto& [name, post] : posts_) names.insert(names.end(), name);
  return names;
}

bool Crew::is_changing() const {
  const std::lock_guard lock(mutex_);
  return !retiring_.empty();
}

}  // namespace rowcall::engine
