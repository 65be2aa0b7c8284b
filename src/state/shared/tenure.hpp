#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "core/clock.hpp"
#include "state/backend.hpp"

namespace rowcall::state {

/// Until when a process is sure of its lease, by its own clock. Safe for threads.
class Term {
 public:
  /// The database has granted a lease that was asked for at that time.
  void renew(Time asked_at);
  void end() { ends_ = Time{}; }
  /// Keeps why the lease could not be renewed.
  void explain(std::string fault);
  bool has_ended() const { return now() >= ends_.load(); }
  /// Throws a `transient` error once it has ended.
  void check() const;

 private:
  std::atomic<Time> ends_{};
  mutable std::mutex mutex_;
  std::string fault_;
};

/// The database as the holder of one source may use it: each write first checks the fencing number,
/// and keeps the lease from passing on until it has committed.
class Tenure final : public Backend {
 public:
  Tenure(std::shared_ptr<Backend> database, std::shared_ptr<const Term> term, std::string source,
         std::int64_t fence)
      : database_(std::move(database)),
        term_(std::move(term)),
        source_(std::move(source)),
        fence_(fence) {}

  void read(const Work& work) override;
  void write(const Work& work) override;
  void check_lease() const override;

  std::int64_t fence() const { return fence_; }
  /// The source has passed on.
  void revoke() { revoked_ = true; }

 private:
  std::shared_ptr<Backend> database_;
  std::shared_ptr<const Term> term_;
  std::string source_;
  std::int64_t fence_;
  std::atomic<bool> revoked_ = false;
  /// A write has failed, and may still be on its way.
  std::atomic<bool> in_doubt_ = false;
};

}  // namespace rowcall::state
