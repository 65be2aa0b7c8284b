#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "engine/delivery/imprints.hpp"
#include "engine/delivery/lane.hpp"
#include "engine/delivery/surveyor.hpp"
#include "engine/workers.hpp"

namespace rowcall::engine {

/// The lane into an exactly-once sink. One transaction is out at a time, on a thread of its own; it
/// holds all parcels that have come meanwhile, and a Checkpoint. The lane never retries after an
/// error: it breaks down, and only the sink can then tell what it has.
class TransactionLane final : public Lane {
 public:
  /// A claim, with the sink that must outlive it.
  struct Hold {
    std::shared_ptr<sink::Sink> sink;
    std::unique_ptr<sink::Claim> claim;
  };

  /// What one transaction holds at most, unless that is a single parcel.
  static constexpr std::size_t largest_transaction = std::size_t{12} << 20U;

  /// `ring` is called on any thread when a transaction ends, even after the lane has gone.
  TransactionLane(const Plan& plan, std::size_t leg, Surveyor& surveyor, Workers& workers,
                  std::function<void()> ring);
  ~TransactionLane() override;

  /// Goes on from `checkpoint`, which has just been committed through `hold`.
  void resume(Hold hold, const Checkpoint& checkpoint);
  /// The session of its claim; 0 if it is not sure what the sink has.
  std::uint64_t session() const { return hold_ ? session_ : 0; }
  /// That of the last transaction that was committed.
  std::uint64_t number() const { return number_; }
  std::size_t leg() const { return leg_; }
  Imprints& rows() { return rows_; }
  /// Each has a dead letter's number for its place.
  Imprints& letters() { return letters_; }
  static source::Imprint imprint_of(const state::DeadLetter& letter) {
    return {static_cast<std::uint64_t>(letter.number), letter.id.low};
  }

  void ship(Parcel& /*parcel*/) override {}
  void collect() override;
  Time advance(std::list<Parcel>& parcels) override;
  void halt() override { halted_ = true; }
  void disown() override;
  void reset() override;
  std::optional<Error> breakdown() const override { return error_; }

 private:
  struct Transaction;

  bool is_out() const override { return transaction_ != nullptr; }
  void begin(const std::vector<Parcel*>& parcels);
  /// Of the rows whose messages are unconfirmed.
  std::string imprints_to_send(const Parcel& parcel) const;
  void take_back(Transaction& transaction);
  void accept(Parcel& parcel, std::string imprints);
  void fail(const Error& error);

  Surveyor& surveyor_;
  Workers& workers_;
  std::function<void()> ring_;

  std::shared_ptr<Hold> hold_;
  std::uint64_t session_ = 0;
  std::uint64_t number_ = 0;
  Imprints rows_;
  Imprints letters_;

  std::shared_ptr<Transaction> transaction_;
  /// The last transaction met a bad message, so the next is kept small.
  bool wary_ = false;
  bool halted_ = false;
};

}  // namespace rowcall::engine
