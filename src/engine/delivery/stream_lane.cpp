#include "engine/delivery/stream_lane.hpp"

#include <algorithm>
#include <utility>

namespace rowcall::engine {

StreamLane::StreamLane(const Plan& plan, std::size_t leg, state::Store& store,
                       std::function<void()> ring)
    : Lane(plan, leg), store_(store), ring_(std::move(ring)) {
  open_stream();
}

void StreamLane::open_stream() {
  stream_ = std::make_shared<sink::Stream>();
  stream_->halt_on_rejection = plan_.stops_at_bad_row();
  retry_at_.reset();
}

void StreamLane::reset() {
  Lane::reset();
  open_stream();
  backoff_.reset();
}

bool StreamLane::holds_lease() {
  try {
    store_.check_lease();
  } catch (const Error& error) {
    error_ = error;
    halt();
    return false;
  }
  return true;
}

void StreamLane::ship(Parcel& parcel) {
  const Parcel::Leg& leg = parcel.legs[leg_];
  if (stream_->halted || leg.unconfirmed == 0 || !holds_lease()) return;
  if (out_.empty() && !error_) moved_at_ = now();
  const std::size_t largest = std::min(target().sink->largest_shipment(), leg.unconfirmed);
  std::vector<sink::Outcome> outcomes;
  for (const sink::Outcome& outcome : leg.outcomes) {
    if (outcome.verdict != sink::Verdict::unconfirmed) continue;
    outcomes.reserve(largest);
    outcomes.push_back({.message = outcome.message});
    if (outcomes.size() == largest) write(parcel, std::exchange(outcomes, {}));
  }
  if (!outcomes.empty()) write(parcel, std::move(outcomes));
}

void StreamLane::write(Parcel& parcel, std::vector<sink::Outcome> outcomes) {
  const Out& out = out_.emplace_back(std::make_shared<sink::Shipment>(),
                                     std::make_shared<std::atomic<bool>>(false), &parcel);
  *out.shipment = {.batch = parcel.batch, .stream = stream_, .outcomes = std::move(outcomes)};
  out.shipment->done = [done = out.done, ring = ring_] {
    *done = true;
    ring();
  };
  ++parcel.legs[leg_].out;
  target().sink->write(out.shipment);
}

void StreamLane::collect() {
  for (; !out_.empty() && *out_.front().done; out_.pop_front()) take_back(out_.front());
}

void StreamLane::take_back(const Out& out) {
  sink::Shipment& shipment = *out.shipment;
  Parcel::Leg& leg = out.parcel->legs[leg_];
  --leg.out;
  std::size_t settled = 0;
  for (const sink::Outcome& outcome : shipment.outcomes) {
    if (outcome.verdict == sink::Verdict::unconfirmed) continue;
    leg.outcomes[outcome.message] = outcome;
    rejected_in_a_row_ = outcome.verdict == sink::Verdict::rejected ? rejected_in_a_row_ + 1 : 0;
    ++settled;
  }
  leg.unconfirmed -= settled;
  count(sink::Verdict::accepted, settled - shipment.rejections.size());
  count(sink::Verdict::rejected, shipment.rejections.size());
  std::ranges::move(shipment.rejections, std::back_inserter(leg.rejections));
  if (settled > 0) {
    out.parcel->has_news = true;
    backoff_.reset();
    if (!stream_->halted) error_.reset();
  }
  if (shipment.error) {
    error_ = shipment.error;
    ++counts_.errors;
    retry_after_ = std::max(retry_after_, now() + shipment.retry_after);
  }
}

Time StreamLane::advance(std::list<Parcel>& parcels) {
  if (!stream_->halted || !out_.empty()) return Time::max();
  if (!retry_at_) {
    retry_at_ = std::max(retry_after_,
                         now() + backoff_.next(error_ ? error_->kind() : ErrorKind::transient));
  }
  if (now() < *retry_at_) return *retry_at_;
  open_stream();
  for (Parcel& parcel : parcels) {
    if (!parcel.given_up) ship(parcel);
  }
  if (out_.empty() && !stream_->halted) error_.reset();
  return Time::max();
}

void StreamLane::disown() {
  halt();
  for (const Out& out : out_) {
    if (*out.done) take_back(out);
  }
  out_.clear();
}

}  // namespace rowcall::engine
