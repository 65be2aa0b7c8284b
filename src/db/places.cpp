#include "db/places.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace rowcall::db {
namespace {

constexpr int most_strikes = 2;

thread_local Borrower* visitor = nullptr;

bool is_overdue(const std::optional<Time>& since) {
  return since && now() - *since > Places::quick;
}

}  // namespace

Borrower::Visit::Visit(Borrower& borrower, std::stop_source eviction) : borrower_(borrower) {
  borrower.eviction_ = std::move(eviction);
  borrower.was_slow_ = borrower.was_refused_ = borrower.was_evicted_ = false;
  visitor = &borrower;
}

Borrower::Visit::~Visit() {
  visitor = nullptr;
  int& strikes = borrower_.strikes_;
  // One that never got a place has shown nothing, and goes on trial.
  strikes = borrower_.was_slow_ ? std::min(strikes + 1, most_strikes)
                                : std::min(strikes, borrower_.was_refused_ ? 1 : 0);
}

std::optional<Places::Place> Places::take(Use use, const Deadline& deadline) {
  Borrower* borrower = use == Use::common ? nullptr : visitor;
  std::unique_lock lock(mutex_);
  // A second place must not wait for the borrower's own first.
  const bool is_first = borrower != nullptr && borrower->places_held_ == 0;
  const int strikes = is_first ? borrower->strikes_ : 0;
  std::condition_variable_any turn;
  std::list<Holder>& queue = queues_[2 * strikes + (use == Use::lasting ? 1 : 0)];
  const auto place = queue.insert(
      queue.end(), {.use = use,
                    .borrower = borrower,
                    .strikes = strikes,
                    .is_evictable = is_first && use == Use::brief && strikes < most_strikes &&
                                    borrower->eviction_.stop_possible(),
                    .ticket = ++tickets_,
                    .turn = &turn});
  admit();
  const auto keeps_watch = [&] { return place == queue.begin() && strikes < most_strikes; };
  while (place->turn != nullptr && !deadline.cancelled() && !deadline.expired()) {
    // Only the first of a queue wakes to look for evictions, since the others may be thousands.
    const bool watches = keeps_watch();
    const Duration left = deadline.remaining();
    turn.wait_for(lock, deadline.stop_token(), watches ? std::min(left, quick / 10) : left,
                  [&] { return place->turn == nullptr || (!watches && keeps_watch()); });
    if (place->turn == nullptr || !watches) continue;
    if (auto eviction = choose_eviction()) {
      lock.unlock();
      eviction->request_stop();
      lock.lock();
    }
  }
  if (place->turn == nullptr) return place;
  queue.erase(place);
  if (!queue.empty()) queue.front().turn->notify_one();
  if (borrower != nullptr) borrower->was_refused_ = true;
  return std::nullopt;
}

void Places::begin_use(Place place) {
  const std::lock_guard lock(mutex_);
  place->since = now();
}

void Places::give_back(Place place) {
  const std::lock_guard lock(mutex_);
  if (place->borrower != nullptr) {
    --place->borrower->places_held_;
    place->borrower->was_slow_ |= is_overdue(place->since);
  }
  holders_.erase(place);
  admit();
}

Places::Load Places::load() const {
  const std::lock_guard lock(mutex_);
  Load load{.busy = std::ssize(holders_), .most = static_cast<std::int64_t>(count_)};
  for (const auto& queue : queues_) load.waiting += std::ssize(queue);
  return load;
}

std::size_t Places::slow_share() const { return std::max<std::size_t>(count_ * 7 / 10, 1); }

std::size_t Places::held_by_slow() const {
  return std::ranges::count_if(holders_, [](const Holder& holder) {
    return holder.strikes > 0 || is_overdue(holder.since);
  });
}

bool Places::admits(const Holder& waiter) const {
  if (waiter.use == Use::lasting) {
    const std::size_t lasting = std::ranges::count(holders_, Use::lasting, &Holder::use);
    if (lasting + 1 >= std::max<std::size_t>(count_, 2)) return false;
  }
  return waiter.strikes == 0 || held_by_slow() < slow_share() + (most_strikes - waiter.strikes);
}

void Places::admit() {
  while (holders_.size() < count_) {
    std::list<Holder>* next = nullptr;
    for (auto& queue : queues_) {
      if (queue.empty() || !admits(queue.front())) continue;
      if (next == nullptr || queue.front().ticket < next->front().ticket) next = &queue;
    }
    if (next == nullptr) return;
    Holder& admitted = next->front();
    holders_.splice(holders_.end(), *next, next->begin());
    if (admitted.borrower != nullptr) ++admitted.borrower->places_held_;
    std::exchange(admitted.turn, nullptr)->notify_one();
    if (!next->empty()) next->front().turn->notify_one();
  }
}

std::optional<std::stop_source> Places::choose_eviction() {
  const auto leaving = std::ranges::count_if(holders_, [](const Holder& holder) {
    return holder.borrower != nullptr && holder.borrower->was_evicted_;
  });
  if (held_by_slow() <= slow_share() + leaving) return std::nullopt;
  // The youngest, which has the least work to lose.
  for (Holder& holder : std::views::reverse(holders_)) {
    if (!holder.is_evictable || !is_overdue(holder.since)) continue;
    holder.is_evictable = false;
    holder.borrower->was_evicted_ = true;
    return holder.borrower->eviction_;
  }
  return std::nullopt;
}

}  // namespace rowcall::db
