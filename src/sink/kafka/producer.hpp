#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>

#include "core/error.hpp"
#include "core/message.hpp"
#include "sink/kafka/kafka_config.hpp"

namespace rowcall::sink::kafka {

using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

using Client = Owned<rd_kafka_t, rd_kafka_destroy>;

/// A producer or a consumer that logs nothing. Throws `bad_setup`.
Client start_client(rd_kafka_type_t type, Conf conf);

/// Travels with a message, and comes back in its delivery report.
struct Receipt {
  /// The messages of one source that have no key share a partition, and so keep their order.
  const std::string* source = nullptr;
  /// -1 until one is chosen, which waits for the producer to learn of the topic.
  std::atomic<std::int32_t> partition = -1;
};

/// One librdkafka producer, for one thread. Everything that it has to say comes as an event.
class Producer {
 public:
  /// `on_event` is called, on any thread, when events start to wait. Throws `bad_setup`.
  Producer(const Config& config, const std::vector<Property>& overrides,
           std::function<void()> on_event = {});
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  /// Drops what has not been delivered, without reports.
  ~Producer();

  rd_kafka_t* handle() const { return handle_.get(); }
  rd_kafka_topic_t* topic(const std::string& name);

  /// Queues a message. `batch` and `receipt` must live until its report, or as long as this does.
  rd_kafka_resp_err_t produce(rd_kafka_topic_t* topic, const Batch& batch, const Message& message,
                              Receipt* receipt);

  /// Queues a copy of a record for a topic's first partition. Its report has no receipt.
  rd_kafka_resp_err_t produce(const std::string& topic_name, std::string_view key,
                              const std::optional<std::string>& value);

  /// Asks for the settings of a topic or a broker. The answer is an event with `opaque`.
  void describe(rd_kafka_ResourceType_t type, const std::string& name, void* opaque);

  /// Makes what is not on its way to a broker come back in reports.
  void purge_queue();

  /// The error that has ended this producer, if one has.
  std::optional<Error> fatal_error() const;

  Event next_event(Duration wait = {});

 private:
  const Config& config_;
  Partitioner partitioner_;
  std::function<void()> on_event_;
  Client handle_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> events_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
};

/// The value of the setting `name` in an answer to `describe`, unless that failed.
std::optional<std::string> described(rd_kafka_event_t* answer, std::string_view name);
/// The topic's `max.message.bytes` in such an answer.
std::optional<std::size_t> limit_in(rd_kafka_event_t* answer);

/// The size that a topic's `max.message.bytes` is compared with, for a message sent uncompressed.
std::size_t size_in_kafka(const Config& config, const Batch& batch, const Message& message);

}  // namespace rowcall::sink::kafka
