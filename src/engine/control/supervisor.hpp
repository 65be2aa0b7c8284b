#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "engine/control/crew.hpp"
#include "engine/settings/scout.hpp"

namespace rowcall::state {
class SharedDatabase;
}

namespace rowcall::engine {

class Seat;

/// Keeps a runner for each source that is this process's: all of them on an embedded state, and its
/// share on a shared one. Safe for threads. What only looks at it never waits for the state.
class Supervisor {
 public:
  /// Takes the file's settings, and adds those in the state. Throws Error.
  Supervisor(const Setup& setup, std::unique_ptr<state::Store> store);
  /// Stops every source cleanly, and frees it for other instances.
  ~Supervisor();

  /// Starts polling on the schedules.
  void run();
  bool is_running() const { return running_; }
  /// Reads the file again, and restarts only the sources that it changes. If that throws, the old
  /// settings go on running.
  void reload(const Parts& parts);
  /// The same for the settings that are kept in the state. Once running, it does so by itself.
  void refresh();
  /// Searches for the tables of every pattern now. Once running, it does so by itself.
  void find_tables();
  /// Begins to stop, which also ends the commands that are under way.
  void request_stop();
  bool is_stopping() const { return stop_.stop_requested(); }
  Deadline until_stopped() const { return Deadline(stop_.get_token()); }

  /// The settings in force, those in the state included.
  std::shared_ptr<const Setup> setup() const;
  /// The runner of one source, or all if `name` is empty, as far as they are in this process.
  std::vector<std::shared_ptr<Runner>> runners(const std::string& name) const;
  /// Null if the source is not in this process, or is stopping.
  std::shared_ptr<Post> post(const std::string& name) const { return crew_.find(name); }
  /// For reading, and for documents. A source's writes go through its Post.
  state::Store& store() const { return *store_; }
  Workers& workers() { return workers_; }

  /// Null if the state is embedded.
  state::SharedDatabase* shared() const { return shared_.get(); }
  /// This process's id in the roster, or 0.
  std::int64_t instance_id() const;
  /// Whether it is running on a shared state, but can run no source since it has no lease there.
  bool lacks_lease() const;
  /// For a command on a shared state: claims the source once it is free, until the result has gone.
  [[nodiscard]] std::shared_ptr<void> ask_for(const std::string& name);

 private:
  /// Puts into force what `load` makes of the present setup, joined with the state's settings.
  void adopt(const std::function<Setup(const Setup&)>& load);
  /// Has the keeper take another look. Gives a number for `await_keeper`.
  std::int64_t wake_keeper();
  void await_keeper(std::int64_t call);
  void keep();
  /// Gives false if it must be called again once runners have stopped or for newer settings.
  bool tend();
  /// Gives whether the settings in the state have changed.
  bool watch_shelves();
  void begin_errand(std::int64_t id, std::string request);
  void await_errands();

  std::shared_ptr<state::Store> store_;
  std::shared_ptr<state::SharedDatabase> shared_;
  Workers workers_;
  Crew crew_{workers_};
  std::atomic<bool> running_ = false;
  std::stop_source stop_;

  std::mutex adopting_;
  /// The sum of the versions of the shelves with settings, as of the last try to adopt them.
  std::atomic<std::int64_t> shelves_seen_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const Setup> setup_;
  std::multiset<std::string> asked_;
  std::int64_t calls_ = 0;
  std::int64_t calls_answered_ = 0;
  std::list<std::future<void>> errands_;

  std::unique_ptr<Seat> seat_;
  std::thread keeper_;
  std::optional<Scout> scout_;
};

}  // namespace rowcall::engine
