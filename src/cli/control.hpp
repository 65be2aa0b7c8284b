#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cli/holder.hpp"

namespace rowcall::cli {

/// How a command reaches the engine: through the process that holds an embedded state, or else by
/// becoming that process. On a shared state it has an engine of its own. Safe for threads.
class Control {
 public:
  /// Reads the configuration. Throws UsageError.
  Control(const std::string& config, const std::string& source);

  /// Performs an operation on the source. Waits while another command holds the state.
  engine::Json call(const std::string& operation, const Deadline& deadline = {});
  engine::Json call(const std::string& operation, engine::Json request,
                    const Deadline& deadline = {});

  /// The brief status, for a progress line. It has no sources while the state is out of reach.
  engine::Json glance();

  /// Becomes the holder, for `rowcall run`. Throws Error if that is running already. Waits for a
  /// shared state that is out of reach.
  engine::Supervisor& hold(const Deadline& deadline);
  /// Ends the operations under way, if they run in this process.
  void interrupt();

 private:
  /// Null while another process holds the state.
  engine::Supervisor* try_to_hold();
  /// Pauses before another try, and says why once that has gone on for a while.
  void await_turn(Time since, const Deadline& deadline);
  /// Empty if the holder is busy or has gone.
  std::optional<engine::Json> ask_holder(const engine::Json& request,
                                         const Deadline& deadline) const;

  std::optional<engine::Setup> setup_;
  std::string config_;
  std::string source_;
  /// Empty for a shared state.
  std::optional<StateFolder> folder_;
  std::mutex mutex_;
  std::once_flag said_waiting_;
  std::optional<Holder> holder_;
  std::optional<engine::Supervisor> sharer_;
  std::atomic<engine::Supervisor*> supervisor_ = nullptr;
};

}  // namespace rowcall::cli
