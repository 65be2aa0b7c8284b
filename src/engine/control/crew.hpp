#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "engine/control/listener.hpp"
#include "engine/control/runner.hpp"
#include "engine/settings/setup.hpp"

namespace rowcall::engine {

/// A source that runs in this process.
struct Post {
  Post(std::shared_ptr<const Plan> plan, std::shared_ptr<state::Store> given, Workers& workers)
      : store(std::move(given)), runner(std::move(plan), *store, workers) {}

  /// Bound to the lease on the source, if the state is shared.
  std::shared_ptr<state::Store> store;
  Runner runner;
};

/// The sources that this process may run, each with the store to use.
using Holdings = std::map<std::string, std::shared_ptr<state::Store>>;

/// The runners of this process. One thread changes it, and any may look or `close`. No lock is held
/// while a runner starts or stops.
class Crew {
 public:
  explicit Crew(Workers& workers) : workers_(workers) {}

  /// Tells those to stop that are no longer held or whose plan has changed, and adds those that are
  /// missing. Gives false if some must wait for others to stop. Throws Error.
  bool match(const Setup& setup, const Holdings& holdings);
  /// Lets every runner follow its schedule and its `wake_on`.
  void start();
  /// Drops those that have stopped, and says whether there were any.
  bool clear_away();
  /// Tells all to stop, also those that are added later.
  void close();

  /// Null if the source is not here, or is stopping.
  std::shared_ptr<Post> find(const std::string& name) const;
  /// These two include those that are stopping.
  std::map<std::string, std::shared_ptr<Post>> posts() const;
  std::set<std::string> names() const;
  bool is_changing() const;

 private:
  struct Hearing {
    std::vector<std::shared_ptr<Post>> posts;
    std::unique_ptr<Listener> listener;
  };

  void add(const std::shared_ptr<Plan>& plan, const std::shared_ptr<state::Store>& store);
  void retire(const std::string& name);

  Workers& workers_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Post>> posts_;
  std::set<std::string> retiring_;
  bool closed_ = false;
  std::map<const db::Database*, Hearing> hearings_;
};

}  // namespace rowcall::engine
