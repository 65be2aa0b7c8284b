#include "sink/kafka/dispatcher.hpp"

namespace rowcall::sink::kafka {
namespace {

/// What a stream may always send, so that one whose broker is down cannot shut out the others.
constexpr Load stream_share{.messages = 500, .bytes = std::size_t{256} << 10U};

/// False if it must wait: a rejection that halts the stream comes after the verdicts before it.
bool reject_in_turn(Job& job, const Ticket& ticket, std::string reason) {
  if (job.lane->stream->halt_on_rejection && !job.lane->load.empty()) return false;
  job.reject(ticket, std::move(reason));
  return true;
}

}  // namespace

void Dispatcher::feed(Lane& lane) {
  for (Job& job : lane.jobs) {
    for (; job.next < job.tickets.size(); ++job.next) {
      Ticket& ticket = job.tickets[job.next];
      if (job.outcome_of(ticket).verdict != Verdict::unconfirmed) continue;
      const bool room = load_.below(producer_window) || lane.load.below(stream_share);
      if (lane.stream->halted || !room || (lane.alone && !lane.load.empty())) return;
      if (!offer(job, ticket)) return;
    }
  }
}

bool Dispatcher::offer(Job& job, Ticket& ticket) {
  const Batch& batch = *job.shipment->batch;
  const Message& message = job.message_of(ticket);
  try {
    ticket.topic = topics_.find(config_.topic_of(batch, message));
  } catch (const Error& error) {
    job.shipment->fail(error);
    return false;
  }
  if (ticket.topic == nullptr) return reject_in_turn(job, ticket, invalid_topic_reason());
  Topic& topic = *ticket.topic;
  ticket.size = size_in_kafka(config_, batch, message);

  const Topic::Plan plan = topic.plan(ticket.size, job.arrived);
  switch (plan) {
    case Topic::Plan::ask:
      // The partitions are looked up only afterwards. librdkafka asks for a producer id when
      // metadata comes while a broker is connected, and else half a second later.
      producer_->describe(RD_KAFKA_RESOURCE_TOPIC, topic.name(), &topic);
      topic.asked();
      return false;
    case Topic::Plan::wait:
      return false;
    case Topic::Plan::reject:
      return reject_in_turn(job, ticket, topic.too_large(ticket.size));
    case Topic::Plan::send_alone:
      if (!job.lane->load.empty()) return false;
      break;
    case Topic::Plan::send:
      break;
  }
  job.lane->alone = plan == Topic::Plan::send_alone;
  return produce(job, ticket);
}

bool Dispatcher::produce(Job& job, Ticket& ticket) {
  const std::string& topic = ticket.topic->name();
  const rd_kafka_resp_err_t code = producer_->produce(producer_->topic(topic), *job.shipment->batch,
                                                      job.message_of(ticket), &ticket);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    if (!ticket.topic->may_follow(ticket.partition)) job.lane->alone = true;
    ++job.in_producer;
    job.lane->load.add(ticket.size);
    load_.add(ticket.size);
    return true;
  }
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
    return reject_in_turn(job, ticket, too_large_for_client(ticket.size));
  const bool event_will_come =
      code == RD_KAFKA_RESP_ERR__FATAL || (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && !load_.empty());
  if (!event_will_come) job.shipment->fail(topic_error(code, config_.shown(topic)));
  return false;
}

}  // namespace rowcall::sink::kafka
