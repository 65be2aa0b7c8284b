#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/listener.hpp"
#include "engine/runner.hpp"
#include "engine/setup.hpp"

namespace rowcall::engine {

/// Holds a runner for each source of a configuration. Safe for threads.
class Supervisor {
 public:
  Supervisor(Setup setup, std::unique_ptr<state::Store> store);
  /// Stops every source cleanly.
  ~Supervisor();

  /// Starts polling on the schedules.
  void run();
  bool is_running() const;
  bool is_stopping() const { return stopping_; }
  /// Reads the file again, and restarts only the sources that it changes. If that throws, the old
  /// settings go on running.
  void reload(const Parts& parts);
  /// The same for the settings that are kept in the state.
  void refresh();
  /// Begins to stop, which also ends the commands that are under way.
  void request_stop();

  /// The settings in force, those in the state included.
  std::shared_ptr<const Setup> setup() const;
  /// One source, or all in the file's order if `name` is empty. Throws UsageError.
  std::vector<std::shared_ptr<Runner>> runners(const std::string& name) const;
  state::Store& store() const { return *store_; }
  Workers& workers() { return workers_; }

 private:
  void adopt(Setup fresh);
  void add_runners();
  void start_runners();

  std::unique_ptr<state::Store> store_;
  Workers workers_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Setup> setup_;
  std::map<std::string, std::shared_ptr<Runner>> runners_;
  std::list<Listener> listeners_;
  bool running_ = false;
  std::atomic<bool> stopping_ = false;
};

}  // namespace rowcall::engine
