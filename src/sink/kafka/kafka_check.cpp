#include "sink/kafka/kafka_check.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace rowcall::sink::kafka {

std::string check(const Config& config, Probe& probe, const Deadline& deadline) {
  const Metadata cluster = probe.metadata(config.topic, deadline);
  const std::string reached = fmt::format("Reached Kafka at {} ({})", config.brokers,
                                          counted(cluster->broker_cnt, "broker"));
  if (config.topic.empty() || cluster->topic_cnt == 0) return reached + ".";

  const rd_kafka_metadata_topic_t& topic = cluster->topics[0];
  if (topic.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    return fmt::format("{} and the topic {} ({}).", reached, config.topic,
                       counted(topic.partition_cnt, "partition"));
  }
  if (topic.err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || cluster->broker_cnt == 0)
    throw topic_error(topic.err, config.topic);

  const auto creates =
      probe.setting(RD_KAFKA_RESOURCE_BROKER, std::to_string(cluster->brokers[0].id),
                    "auto.create.topics.enable", deadline);
  if (creates == "true") {
    return fmt::format("{}. The topic {} does not exist yet; the first message will create it.",
                       reached, config.topic);
  }
  throw Error(ErrorKind::bad_setup,
              fmt::format("The Kafka topic {} does not exist, and {}.", config.topic,
                          creates ? "the brokers do not create topics on demand"
                                  : "this user cannot see whether the brokers would create it"),
              rd_kafka_err2name(topic.err));
}

}  // namespace rowcall::sink::kafka
