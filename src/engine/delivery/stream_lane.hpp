#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>

#include "engine/delivery/lane.hpp"

namespace rowcall::engine {

/// The lane into an ordinary sink. It keeps many shipments out, and retries what is unconfirmed.
class StreamLane final : public Lane {
 public:
  /// `ring` is called on any thread when a shipment is done, even after the lane has gone.
  StreamLane(const Plan& plan, std::size_t leg, state::Store& store, std::function<void()> ring);

  /// Sends its unconfirmed messages, unless earlier ones are waiting for a retry.
  void ship(Parcel& parcel) override;
  void collect() override;
  Time advance(std::list<Parcel>& parcels) override;
  void halt() override { stream_->halted = true; }
  void disown() override;
  void reset() override;

 private:
  struct Out {
    std::shared_ptr<sink::Shipment> shipment;
    std::shared_ptr<std::atomic<bool>> done;
    Parcel* parcel = nullptr;
  };

  bool is_out() const override { return !out_.empty(); }
  void open_stream();
  /// If not, it halts, to try again later.
  bool holds_lease();
  void write(Parcel& parcel, std::vector<sink::Outcome> outcomes);
  void take_back(const Out& out);

  state::Store& store_;
  std::function<void()> ring_;
  std::shared_ptr<sink::Stream> stream_;
  std::deque<Out> out_;
  Backoff backoff_;
  std::optional<Time> retry_at_;
};

}  // namespace rowcall::engine
