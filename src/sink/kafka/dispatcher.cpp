#include "sink/kafka/dispatcher.hpp"

#include <algorithm>

namespace rowcall::sink::kafka {

Dispatcher::Dispatcher(const Config& config, Trouble& trouble, std::function<void()> on_event)
    : config_(config),
      trouble_(trouble),
      on_event_(std::move(on_event)),
      wanted_batch_bytes_(config.batch_bytes) {}

Dispatcher::~Dispatcher() {
  if (producer_) serve_events();
  drop_producer();
  for (const Lane& lane : lanes_) {
    if (std::ranges::any_of(lane.jobs, &Job::without_verdict)) lane.stream->halted = true;
  }
  hand_back();
}

void Dispatcher::add(std::shared_ptr<Shipment> shipment) {
  auto lane = std::ranges::find(lanes_, shipment->stream, &Lane::stream);
  if (lane == lanes_.end()) lane = lanes_.insert(lane, {.stream = shipment->stream});
  Job& job = lane->jobs.emplace_back();
  job.lane = &*lane;
  job.without_verdict = shipment->outcomes.size();
  job.tickets = std::vector<Ticket>(shipment->outcomes.size());
  for (Ticket& ticket : job.tickets) ticket.job = &job;
  job.shipment = std::move(shipment);
}

void Dispatcher::advance() {
  try {
    if (producer_) {
      serve_events();
      purge_if_wanted();
    }
    hand_back();
    renew_producer();
    if (producer_ && producer_is_fit())
      for (Lane& lane : lanes_) feed(lane);
  } catch (const Error& error) {
    fail_all(error);
  } catch (const std::exception& error) {
    fail_all(Error(ErrorKind::transient, error.what()));
  }
  hand_back();
}

/// A purge takes every stream's messages, and with them the producer's record of which may have
/// arrived. So it waits until no running stream has any there, and gives brokers that work a
/// moment to take the rest.
void Dispatcher::purge_if_wanted() {
  constexpr auto grace = std::chrono::milliseconds(500);
  const bool unwanted = !load_.empty() && std::ranges::all_of(lanes_, [](const Lane& lane) {
    return lane.load.empty() || lane.stream->halted;
  });
  if (!unwanted)
    unwanted_since_.reset();
  else if (!unwanted_since_)
    unwanted_since_ = now();
  else if (now() - *unwanted_since_ > grace)
    spent_ = true;
  if (spent_ && !load_.empty()) producer_->purge_queue();
}

void Dispatcher::renew_producer() {
  if (producer_ && !producer_is_fit() && load_.empty()) drop_producer();
  if (producer_ || lanes_.empty()) return;
  batch_bytes_ = wanted_batch_bytes_;
  const std::vector<Property> overrides{{"batch.size", Secret(std::to_string(batch_bytes_))}};
  producer_.emplace(config_, overrides, on_event_);
}

void Dispatcher::drop_producer() {
  producer_.reset();
  spent_ = false;
  topics_.forget_producer();
  for (Lane& lane : lanes_) {
    for (Job& job : lane.jobs) job.next = job.in_producer = 0;
  }
}

void Dispatcher::fail_all(const Error& error) {
  for (const Lane& lane : lanes_) {
    for (const Job& job : lane.jobs)
      if (job.without_verdict > 0) job.shipment->fail(error);
  }
}

void Dispatcher::hand_back() {
  for (Lane& lane : lanes_) {
    while (!lane.jobs.empty()) {
      const Job& job = lane.jobs.front();
      if (job.in_producer > 0 || (job.without_verdict > 0 && !lane.stream->halted)) break;
      job.shipment->done();
      lane.jobs.pop_front();
    }
  }
  lanes_.remove_if([](const Lane& lane) { return lane.jobs.empty(); });
}

}  // namespace rowcall::sink::kafka
