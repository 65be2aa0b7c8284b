#include "sink/broker/pipeline.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "core/confidential.hpp"

namespace rowcall::sink::broker {
namespace {

/// Two keys with one hash only wait for each other.
std::size_t key_of(const Shipment& shipment, const Outcome& outcome) {
  const Batch& batch = *shipment.batch;
  return std::hash<std::string_view>()(batch.text(batch.messages[outcome.message].key)) ^
         std::hash<std::shared_ptr<Stream>>()(shipment.stream);
}

}  // namespace

using namespace std::chrono_literals;

Pipeline::Pipeline(std::shared_ptr<const Broker> broker)
    : broker_(std::move(broker)), options_(broker_->options), flights_(options_.in_flight) {}

Pipeline::~Pipeline() {
  for (const auto* jobs : {&sent_, &waiting_}) {
    for (const Job& job : *jobs) {
      job.shipment->stream->halted = true;
      job.shipment->done();
    }
  }
}

void Pipeline::advance(const std::stop_token& stop) {
  if (!link_) connect();
  if (link_) {
    try {
      const std::stop_callback interruption(stop, [&] { link_->interrupt(); });
      link_->receive(flights_);
      settle();
      watch_for_silence(stop);
      feed();
      wants_room_ = link_->flush();
    } catch (const Error& error) {
      lose_link(error);
    }
  }
  hand_back();
}

void Pipeline::wait(int bell) const {
  // A halt rings no bell, and an idle link has its heartbeats to keep.
  const bool busy = !waiting_.empty() || !sent_.empty();
  if (busy && !link_) {
    if (dialling_) dialling_->wait(50ms);
    return;
  }
  std::array<pollfd, 2> watched{
      {{.fd = bell, .events = POLLIN},
       {.fd = link_ ? link_->socket() : -1,
        .events = wants_room_ ? short{POLLIN | POLLOUT} : short{POLLIN}}}};
  ::poll(watched.data(), watched.size(), busy ? 50 : link_ ? 500 : -1);
}

void Pipeline::connect() {
  if (waiting_.empty()) return dialling_.reset();
  try {
    if (!dialling_) dialling_.emplace(broker_);
    link_ = dialling_->take();
    if (!link_) return;
  } catch (const Error& error) {
    fail_waiting(error);
  } catch (const std::system_error& error) {
    fail_waiting({ErrorKind::transient, error.what()});
  }
  dialling_.reset();
}

void Pipeline::feed() {
  if (flights_.empty()) moved_at_ = now();
  // A stream that waits for one of its keys holds up no other.
  std::unordered_set<const Stream*> held;
  for (auto job = waiting_.begin(); job != waiting_.end();) {
    const Stream* stream = job->shipment->stream.get();
    const Offer result = held.contains(stream) ? Offer::key_is_busy : feed(*job);
    if (result == Offer::link_is_busy) return;
    if (result == Offer::key_is_busy) {
      held.insert(stream);
      ++job;
    } else {
      sent_.push_back(std::move(*job));
      job = waiting_.erase(job);
    }
  }
}

Pipeline::Offer Pipeline::feed(Job& job) {
  for (; job.taken < job.shipment->outcomes.size() && !job.shipment->stream->halted; ++job.taken) {
    if (const Offer result = offer(job); result != Offer::taken) return result;
  }
  return Offer::taken;
}

Outgoing Pipeline::next_of(const Job& job) const {
  const Batch& batch = *job.shipment->batch;
  const Message& message = batch.messages[job.shipment->outcomes[job.taken].message];
  if (message.topic.present()) return {batch, message, batch.text(message.topic)};
  if (options_.destination) return {batch, message, *options_.destination};
  throw Error(ErrorKind::bad_setup,
              fmt::format("The sink has no `{}`, and the message has no `topic` in its place.",
                          options_.flavour.destination_setting));
}

Pipeline::Offer Pipeline::offer(Job& job) {
  if (flights_.full() || (!flights_.empty() && flights_[flights_.first()].alone))
    return Offer::link_is_busy;
  Shipment& shipment = *job.shipment;
  Flight flight{.shipment = &shipment, .outcome = &shipment.outcomes[job.taken]};
  // Only so can no message pass an earlier one of its key that the broker refuses unannounced.
  flight.key = key_of(shipment, *flight.outcome);
  if (flights_.with_key(flight.key) >= options_.in_flight_per_key) return Offer::key_is_busy;
  try {
    const Outgoing outgoing = next_of(job);
    flight.destination = outgoing.destination;
    flight.size = link_->measure(outgoing);
  } catch (const Error& error) {
    if (!flights_.empty()) return Offer::link_is_busy;  // Verdicts are given in order.
    if (error.kind() == ErrorKind::bad_data)
      shipment.reject(*flight.outcome, error.what());
    else
      shipment.fail(error);
    return Offer::taken;
  }
  flight.alone = caution_.sends_alone(flight.destination, flight.size);
  if ((flight.alone && !flights_.empty()) || !link_->has_room()) return Offer::link_is_busy;
  const std::uint64_t number = flights_.end();
  flights_.add(std::move(flight));
  job.flights_end = flights_.end();
  link_->publish(next_of(job), number);
  return Offer::taken;
}

void Pipeline::settle() {
  const std::uint64_t first = flights_.first();
  for (; !flights_.empty() && flights_[flights_.first()].answered; flights_.pop())
    settle(flights_[flights_.first()]);
  if (flights_.first() != first) moved_at_ = now();
}

void Pipeline::settle(Flight& flight) {
  if (flight.out_of_turn) return;
  Shipment& shipment = *flight.shipment;
  if (!flight.refusal) {
    flight.outcome->verdict = Verdict::accepted;
    flight.outcome->offset = flight.offset;
    return caution_.accepted(flight);
  }
  const Error& refusal = *flight.refusal;
  caution_.refused(flight, refusal.kind());
  if (refusal.kind() == ErrorKind::bad_data)
    return shipment.reject(*flight.outcome, refusal.what());

  std::string reason = refusal.what();
  if (refusal.kind() == ErrorKind::bad_setup) {
    const std::string quoted = fmt::format("{:?}", flight.destination);
    reason +=
        fmt::format(" The {} is {}.", options_.flavour.destination_noun,
                    flight.destination == options_.destination ? quoted : confidential(quoted));
  }
  shipment.fail({refusal.kind(), reason, refusal.code()});
  for (std::uint64_t later = flights_.first(); later < flights_.end(); ++later)
    flights_[later].out_of_turn |= flights_[later].shipment->stream == shipment.stream;
}

void Pipeline::hand_back() {
  const auto landed = [&](const Job& job) {
    if (job.flights_end > flights_.first()) return false;
    job.shipment->done();
    return true;
  };
  std::erase_if(sent_, landed);
  std::erase_if(waiting_,
                [&](const Job& job) { return job.shipment->stream->halted && landed(job); });
}

void Pipeline::watch_for_silence(const std::stop_token& stop) {
  if (flights_.empty() || link_->hindrance()) moved_at_ = now();
  if (now() - moved_at_ < options_.timeout) return;
  try {
    // NATS gives no answer at all if a subject has a subscriber but no stream.
    link_->check(std::string(flights_[flights_.first()].destination), Deadline(stop).within(2s));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::bad_setup) throw;
  }
  throw Error(ErrorKind::transient,
              fmt::format("{} did not answer a message within {}.", options_.flavour.name,
                          duration_text(options_.timeout)),
              "timeout");
}

void Pipeline::lose_link(const Error& error) {
  link_.reset();
  // Where several could be to blame, none is: the next link sends the suspects alone.
  const Error reason =
      flights_.unanswered() == 1 ? error : Error(ErrorKind::transient, error.what(), error.code());
  if (flights_.end() == 1) fail_waiting(error);
  for (std::uint64_t number = flights_.first(); number < flights_.end(); ++number)
    flights_.refuse(number, reason);
  settle();
  for (auto* jobs : {&sent_, &waiting_}) {
    for (Job& job : *jobs) job.flights_end = 0;
  }
  flights_.restart();
  caution_ = {};
  wants_room_ = false;
}

void Pipeline::fail_waiting(const Error& error) {
  for (const Job& job : waiting_) job.shipment->fail(error);
}

}  // namespace rowcall::sink::broker
