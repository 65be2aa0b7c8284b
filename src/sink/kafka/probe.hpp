#pragma once

#include <optional>
#include <string>

#include "sink/kafka/kafka_errors.hpp"
#include "sink/kafka/producer.hpp"

namespace rowcall::sink::kafka {

using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

/// Asks a cluster about itself, and waits for the answers. One thread at a time. Every call throws
/// Error, after which the probe must be dropped.
class Probe {
 public:
  explicit Probe(const Config& config);

  /// Of the brokers, and of `topic` unless that is empty. It creates no topic.
  Metadata metadata(const std::string& topic, const Deadline& deadline);
  /// A setting of a broker or a topic; nothing if this user may not know.
  std::optional<std::string> setting(rd_kafka_ResourceType_t type, const std::string& owner,
                                     std::string_view name, const Deadline& deadline);
  /// The offset after the last record of a topic's first partition, be that committed or not.
  std::int64_t end_of(const std::string& topic, const Deadline& deadline);
  /// Gives the brokers' answer.
  rd_kafka_resp_err_t create(rd_kafka_NewTopic_t* topic, const Deadline& deadline);

 private:
  /// librdkafka cannot cancel its calls, so they are made in tries of growing milliseconds.
  void persist(const std::function<bool(int)>& succeeds_within, const Deadline& deadline);
  Event await(rd_kafka_event_type_t type, const Deadline& deadline);

  std::string who_;
  Producer producer_;
};

}  // namespace rowcall::sink::kafka
