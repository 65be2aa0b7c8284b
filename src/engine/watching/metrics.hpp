#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "engine/control/supervisor.hpp"

namespace rowcall::engine {

/// The answer of a probe. The reason is a sentence that anyone may see.
struct Verdict {
  bool passed = false;
  std::string reason;
};

/// Watches a running supervisor: answers Prometheus and the probes, keeps each source's history,
/// and feeds systemd's watchdog. Safe for threads. No call waits for the state or a database.
class Monitor {
 public:
  /// The supervisor must outlive the monitor. An engine that is silent for `patience` is wedged.
  explicit Monitor(Supervisor& supervisor, Duration patience = std::chrono::seconds(30));

  /// For `/metrics`, in Prometheus's text format 0.0.4.
  std::string metrics() const;
  /// For `/healthz`: fails only if the engine is wedged, which a restart would mend.
  Verdict health() const;
  /// For `/readyz`: started, not stopping, healthy, and in touch with the state.
  Verdict readiness() const;

 private:
  void check_engine();
  void check_state();
  bool reaches_state() const;

  Supervisor& supervisor_;
  Duration patience_;
  std::atomic<Time> engine_answered_at_ = now();
  std::atomic<Time> state_answered_at_ = now();
  std::atomic<bool> state_failed_ = false;
  mutable std::mutex mutex_;
  /// By source, as of the state's last answer.
  std::map<std::string, std::int64_t> dead_letters_;
  std::jthread engine_checker_;
  std::jthread state_checker_;
  std::jthread watchdog_feeder_;
};

}  // namespace rowcall::engine
