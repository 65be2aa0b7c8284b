#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/message.hpp"
#include "core/settings.hpp"

namespace rowcall::sink::kafka {

template <auto destroy>
struct Destroyer {
  void operator()(auto* handle) const { destroy(handle); }
};
template <typename Handle, auto destroy>
using Owned = std::unique_ptr<Handle, Destroyer<destroy>>;
using Conf = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using Partitioner = decltype(&rd_kafka_msg_partitioner_murmur2);

struct Property {
  std::string name;
  Secret value;
};

/// A kafka sink's settings, as librdkafka needs them.
class Config {
 public:
  static Setting setting();

  /// Throws UsageError.
  explicit Config(const Settings& settings);

  /// The sink's properties, and then `overrides`.
  Conf make(const std::vector<Property>& overrides) const;

  /// Throws `bad_setup` if neither the message nor the sink names one.
  std::string_view topic_of(const Batch& batch, const Message& message) const;
  /// A topic's name as an error may have it, since it may come from a row.
  std::string shown(const std::string& name) const;

  std::string brokers;
  /// Empty if messages must name their own.
  std::string topic;
  /// The user's `batch.size`, or its default.
  std::size_t batch_bytes = 0;
  bool compresses = false;
  /// Hashes a key to a partition. The default is the Java client's.
  Partitioner partitioner = rd_kafka_msg_partitioner_murmur2;
  bool tombstones = false;

  bool exactly_once = false;
  std::string progress_topic;
  /// What every source's transactional id starts with.
  std::string transactional_id;
  std::string transaction_timeout_ms;
  std::size_t max_producers = 0;

 private:
  void add_transactions(const Settings& settings);
  void add(std::string name, std::string value);
  void add_security(const Settings& settings);
  void add_users(const Settings& property);

  std::vector<Property> properties_;
};

}  // namespace rowcall::sink::kafka
