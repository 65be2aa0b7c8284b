#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "state/shared/database.hpp"
#include "state/shared/roster.hpp"
#include "state/shared/tenure.hpp"

namespace rowcall::state {

/// This process's place among the instances of a shared state. One lease covers all its sources. A
/// thread and a connection of its own renew it, evict those whose lease has run out, and listen.
/// Safe for threads; every call throws Error.
class Member {
 public:
  /// Called on the member's thread, so they must be quick.
  struct Listeners {
    /// The roster has changed.
    std::function<void()> change;
    /// Another process asks for something, and waits for `answer_errand`.
    std::function<void(std::int64_t id, std::string request)> errand;
  };

  /// Joins, offering nothing.
  Member(std::shared_ptr<SharedDatabase> database, Listeners listeners);
  /// Leaves, which frees its sources at once. If that fails, the lease runs out.
  ~Member();

  std::int64_t id() const { return id_; }
  /// Its lease ran out and its sources are gone, for good.
  bool is_evicted() const { return evicted_; }
  std::shared_ptr<const Term> term() const { return term_; }

  void publish(const Offer& offer);
  /// Takes those of the sources that nobody holds.
  std::map<std::string, std::shared_ptr<Tenure>> claim(const std::vector<std::string>& sources);
  void release(const std::vector<std::string>& sources);

 private:
  /// Writes, and lets the others know that the roster has changed.
  void change(const Backend::Work& work);
  /// Ends the term, and throws, once a newer release has taken the state to its own format.
  void check_format(Sql& sql);
  void keep_alive(const Deadline& stop);
  void renew();
  /// Gives the ids of those whose lease has run out.
  std::vector<std::int64_t> look_around();
  void begin_errands(const std::set<std::int64_t>& unanswered);
  void evict(std::int64_t instance);

  std::shared_ptr<SharedDatabase> database_;
  Listeners listeners_;
  std::int64_t id_;
  std::shared_ptr<Term> term_ = std::make_shared<Term>();
  std::atomic<bool> evicted_ = false;

  // Of its thread.
  std::unique_ptr<SharedDatabase> lifeline_;
  Time renewed_at_;
  Time in_touch_since_;
  bool cut_off_ = false;
  /// Each instance's count of changes, or -1 if it has expired.
  std::map<std::int64_t, std::int64_t> seen_;
  /// Those that were handed on, and have not been seen answered.
  std::set<std::int64_t> errands_begun_;
  std::jthread thread_;
};

}  // namespace rowcall::state
