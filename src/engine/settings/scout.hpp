#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "engine/settings/setup.hpp"

namespace rowcall::engine {

/// Keeps the state's lists of the tables that patterns match, so that every instance has the same.
class Scout {
 public:
  /// `setup` gives the settings in force, and `refresh` takes in what has been saved.
  Scout(state::Store& store, std::function<std::shared_ptr<const Setup>()> setup,
        std::function<void()> refresh);

  /// Searches for every pattern now. Throws Error if the state fails.
  void look(const Deadline& deadline);
  /// Searches from now on, on a thread of its own, as each pattern's `find_every` says.
  void keep_looking();

 private:
  void watch(const Deadline& stop);
  /// Gives whether anything has changed.
  bool look_for(const Pattern& pattern, const Deadline& deadline);

  state::Store& store_;
  std::function<std::shared_ptr<const Setup>()> setup_;
  std::function<void()> refresh_;
  std::jthread watcher_;
};

/// `setup` with the tables that its patterns match now, or those of one if it is named. Saves
/// nothing.
Setup with_current_tables(const Setup& setup, const std::string& only, const Deadline& deadline);

}  // namespace rowcall::engine
