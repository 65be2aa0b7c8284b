#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <stop_token>

#include "core/clock.hpp"

namespace rowcall::db {

/// One source's record with its pool, by which slow sources are kept out of the others' way. It
/// must outlive its places.
class Borrower {
 public:
  /// While it lives, this thread takes places in the borrower's name. `eviction` must cancel the
  /// deadlines of its calls: the pool asks for that stop if it needs a place back.
  class Visit {
   public:
    Visit(Borrower& borrower, std::stop_source eviction);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    /// If so, the work is to be done again.
    bool was_evicted() const { return borrower_.was_evicted_; }

   private:
    Borrower& borrower_;
  };

 private:
  friend class Places;

  /// Of its last two visits, how many in a row kept a place for long.
  int strikes_ = 0;
  int places_held_ = 0;
  // Of the visit under way.
  std::stop_source eviction_{std::nostopstate};
  bool was_slow_ = false;
  bool was_refused_ = false;
  bool was_evicted_ = false;
};

/// The places of a connection pool, given in turn. Borrowers that have been slow share seven in
/// ten, and one more on trial. If others turn out slow in the remaining places while someone
/// waits, they are evicted. Safe for threads.
class Places {
 public:
  /// A place that is kept for longer makes its borrower slow.
  static constexpr Duration quick = std::chrono::milliseconds(250);

  enum class Use : std::uint8_t {
    brief,    ///< Statements that are safe to cancel and repeat.
    lasting,  ///< A transaction that waits for sinks. These leave one place to the other uses.
    common,   ///< On behalf of all, so no borrower's record counts.
  };

  struct Load {
    std::int64_t busy = 0;
    std::int64_t most = 0;
    std::int64_t waiting = 0;
  };

 private:
  struct Holder {
    Use use = Use::brief;
    Borrower* borrower = nullptr;
    int strikes = 0;
    bool is_evictable = false;
    std::uint64_t ticket = 0;
    /// Set while it waits.
    std::condition_variable_any* turn = nullptr;
    std::optional<Time> since;
  };

 public:
  using Place = std::list<Holder>::iterator;

  explicit Places(std::size_t count) : count_(count) {}

  /// Gives nothing if the deadline ends first.
  std::optional<Place> take(Use use, const Deadline& deadline);
  /// Starts the place's clock, so that the time to connect is not held against its borrower.
  void begin_use(Place place);
  void give_back(Place place);

  Load load() const;

 private:
  // These need the mutex.
  std::size_t slow_share() const;
  std::size_t held_by_slow() const;
  bool admits(const Holder& waiter) const;
  void admit();
  std::optional<std::stop_source> choose_eviction();

  std::size_t count_;
  mutable std::mutex mutex_;
  std::list<Holder> holders_;
  /// By strikes, and then by whether the use is lasting; each oldest first.
  std::array<std::list<Holder>, 6> queues_;
  std::uint64_t tickets_ = 0;
};

}  // namespace rowcall::db
