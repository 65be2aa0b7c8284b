#include "sink/kafka/probe.hpp"

#include <algorithm>

namespace rowcall::sink::kafka {

Probe::Probe(const Config& config)
    : who_("Kafka at " + config.brokers),
      producer_(config, {{"allow.auto.create.topics", Secret("false")},
                         {"isolation.level", Secret("read_uncommitted")}}) {}

void Probe::persist(const std::function<bool(int)>& succeeds_within, const Deadline& deadline) {
  // The first error may come from one address of several.
  const Time patient_until = now() + std::chrono::seconds(2);
  Trouble trouble;
  for (int wait = 250; !succeeds_within(wait); wait = std::min(wait * 2, 2000)) {
    while (const Event event = producer_.next_event(std::chrono::milliseconds(10))) {
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) trouble.note(event.get());
    }
    const auto error = trouble.get();
    if (error &&
        (error->kind() == ErrorKind::bad_setup || now() > patient_until || deadline.expired())) {
      throw Error(*error);
    }
    deadline.check(who_);
  }
}

Event Probe::await(rd_kafka_event_type_t type, const Deadline& deadline) {
  while (true) {
    Event event = producer_.next_event(std::chrono::milliseconds(50));
    if (rd_kafka_event_type(event.get()) == type) return event;
    deadline.check(who_);
  }
}

Metadata Probe::metadata(const std::string& topic, const Deadline& deadline) {
  const rd_kafka_metadata_t* found = nullptr;
  persist(
      [&](int wait) {
        return rd_kafka_metadata(producer_.handle(), 0,
                                 topic.empty() ? nullptr : producer_.topic(topic), &found,
                                 wait) == RD_KAFKA_RESP_ERR_NO_ERROR;
      },
      deadline);
  return Metadata(found);
}

std::optional<std::string> Probe::setting(rd_kafka_ResourceType_t type, const std::string& owner,
                                          std::string_view name, const Deadline& deadline) {
  producer_.describe(type, owner, nullptr);
  return described(await(RD_KAFKA_EVENT_DESCRIBECONFIGS_RESULT, deadline).get(), name);
}

std::int64_t Probe::end_of(const std::string& topic, const Deadline& deadline) {
  std::int64_t first = 0;
  std::int64_t end = 0;
  persist(
      [&](int wait) {
        const rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
            producer_.handle(), topic.c_str(), 0, &first, &end, wait);
        if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) throw topic_error(code, topic);
        return code == RD_KAFKA_RESP_ERR_NO_ERROR;
      },
      deadline);
  return end;
}

rd_kafka_resp_err_t Probe::create(rd_kafka_NewTopic_t* topic, const Deadline& deadline) {
  const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> events(
      rd_kafka_queue_get_main(producer_.handle()));
  rd_kafka_CreateTopics(producer_.handle(), &topic, 1, nullptr, events.get());
  const Event answer = await(RD_KAFKA_EVENT_CREATETOPICS_RESULT, deadline);
  if (const rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get()))
    throw client_error(code, rd_kafka_event_error_string(answer.get()));
  std::size_t count = 0;
  const auto** results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer.get()), &count);
  return count == 0 ? RD_KAFKA_RESP_ERR_UNKNOWN : rd_kafka_topic_result_error(results[0]);
}

}  // namespace rowcall::sink::kafka
