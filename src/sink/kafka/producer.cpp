#include "sink/kafka/producer.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "core/text.hpp"
#include "sink/kafka/kafka_errors.hpp"

namespace rowcall::sink::kafka {
namespace {

std::int32_t choose_partition(const rd_kafka_topic_t* topic, const void* key, std::size_t size,
                              std::int32_t partitions, void* partitioner, void* opaque) {
  auto& receipt = *static_cast<Receipt*>(opaque);
  if (key == nullptr) {
    key = receipt.source->data();
    size = receipt.source->size();
  }
  const std::int32_t chosen =
      (*static_cast<Partitioner*>(partitioner))(topic, key, size, partitions, nullptr, nullptr);
  receipt.partition.store(chosen, std::memory_order_relaxed);
  return chosen;
}

/// Null only for what is absent: Kafka tells that from what is empty.
std::string_view bytes_of(const Batch& batch, Extent extent) {
  return extent.present() && extent.begin == extent.end ? "" : batch.text(extent);
}

std::string_view value_of(const Config& config, const Batch& batch, const Message& message) {
  return config.tombstones && message.is_delete ? std::string_view()
                                                : bytes_of(batch, message.body);
}

/// Of a zigzag varint.
std::size_t length_size(std::size_t length) { return (std::bit_width(length * 2 | 1U) + 6) / 7; }
std::size_t field_size(std::size_t length) { return length_size(length) + length; }

}  // namespace

Client start_client(rd_kafka_type_t type, Conf conf) {
  rd_kafka_conf_set_log_cb(conf.get(), [](const rd_kafka_t*, int, const char*, const char*) {});
  std::array<char, 512> problem{};
  Client client(rd_kafka_new(type, conf.get(), problem.data(), problem.size()));
  if (!client) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The Kafka client cannot start: {}.", problem.data()));
  }
  std::ignore = conf.release();
  return client;
}

Producer::Producer(const Config& config, const std::vector<Property>& overrides,
                   std::function<void()> on_event)
    : config_(config), partitioner_(config.partitioner), on_event_(std::move(on_event)) {
  Conf conf = config.make(overrides);
  rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_ERROR);
  rd_kafka_topic_conf_t* topic_conf = rd_kafka_conf_get_default_topic_conf(conf.get());
  rd_kafka_topic_conf_set_partitioner_cb(topic_conf, choose_partition);
  rd_kafka_topic_conf_set_opaque(topic_conf, static_cast<void*>(&partitioner_));
  handle_ = start_client(RD_KAFKA_PRODUCER, std::move(conf));
  events_.reset(rd_kafka_queue_get_main(handle()));
  if (on_event_) {
    rd_kafka_queue_cb_event_enable(
        events_.get(), [](rd_kafka_t*, void* self) { static_cast<Producer*>(self)->on_event_(); },
        this);
  }
}

Producer::~Producer() {
  rd_kafka_queue_cb_event_enable(events_.get(), nullptr, nullptr);
  rd_kafka_purge(
      handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}

rd_kafka_topic_t* Producer::topic(const std::string& name) {
  auto& topic = topics_[name];
  if (!topic) topic.reset(rd_kafka_topic_new(handle(), name.c_str(), nullptr));
  if (!topic) throw topic_error(rd_kafka_last_error(), config_.shown(name));
  return topic.get();
}

rd_kafka_resp_err_t Producer::produce(rd_kafka_topic_t* topic, const Batch& batch,
                                      const Message& message, Receipt* receipt) {
  receipt->source = &batch.source;
  receipt->partition.store(-1, std::memory_order_relaxed);
  rd_kafka_headers_t* headers = rd_kafka_headers_new(2);
  const auto add_header = [&](std::string_view name, std::string_view value) {
    // A null value is not an empty one.
    const std::string_view bytes = value.empty() ? "" : value;
    rd_kafka_header_add(headers, name.data(), static_cast<ssize_t>(name.size()), bytes.data(),
                        static_cast<ssize_t>(bytes.size()));
  };
  for_each_header(batch, message, Protocol::kafka, std::cref(add_header));
  const std::string_view body = value_of(config_, batch, message);
  const std::string_view key = bytes_of(batch, message.key);
  const rd_kafka_resp_err_t code = rd_kafka_producev(
      handle(), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_VALUE, body.data(), body.size(),
      RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_HEADERS, headers,
      RD_KAFKA_VTYPE_OPAQUE, receipt, RD_KAFKA_VTYPE_END);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) rd_kafka_headers_destroy(headers);
  return code;
}

rd_kafka_resp_err_t Producer::produce(const std::string& topic_name, std::string_view key,
                                      const std::optional<std::string>& value) {
  const std::string_view bytes = value ? std::string_view(*value) : std::string_view();
  return rd_kafka_producev(handle(), RD_KAFKA_VTYPE_RKT, topic(topic_name),
                           RD_KAFKA_VTYPE_PARTITION, std::int32_t{0}, RD_KAFKA_VTYPE_MSGFLAGS,
                           RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_VALUE, bytes.data(), bytes.size(),
                           RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_END);
}

void Producer::describe(rd_kafka_ResourceType_t type, const std::string& name, void* opaque) {
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(handle(), RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS));
  rd_kafka_AdminOptions_set_opaque(options.get(), opaque);
  rd_kafka_AdminOptions_set_request_timeout(options.get(), 10'000, nullptr, 0);
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
      rd_kafka_ConfigResource_new(type, name.c_str()));
  rd_kafka_ConfigResource_t* resources = resource.get();
  rd_kafka_DescribeConfigs(handle(), &resources, 1, options.get(), events_.get());
}

void Producer::purge_queue() {
  rd_kafka_purge(handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
}

std::optional<Error> Producer::fatal_error() const {
  std::array<char, 512> detail{};
  const rd_kafka_resp_err_t code = rd_kafka_fatal_error(handle(), detail.data(), detail.size());
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
  return client_error(code, detail.data());
}

Event Producer::next_event(Duration wait) {
  return Event(
      rd_kafka_queue_poll(events_.get(), static_cast<int>(wait / std::chrono::milliseconds(1))));
}

std::optional<std::string> described(rd_kafka_event_t* answer, std::string_view name) {
  if (rd_kafka_event_error(answer) != RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
  std::size_t count = 0;
  const auto** resources = rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(answer), &count);
  if (count == 0) return std::nullopt;
  const auto** entries = rd_kafka_ConfigResource_configs(resources[0], &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (value != nullptr && rd_kafka_ConfigEntry_name(entry) == name) return value;
  }
  return std::nullopt;
}

std::optional<std::size_t> limit_in(rd_kafka_event_t* answer) {
  return parse_number<std::size_t>(described(answer, "max.message.bytes").value_or(""));
}

std::size_t size_in_kafka(const Config& config, const Batch& batch, const Message& message) {
  constexpr std::size_t batch_header = 61;
  constexpr std::size_t attributes_and_deltas = 3;
  std::size_t record = attributes_and_deltas + field_size(batch.text(message.key).size()) +
                       field_size(value_of(config, batch, message).size());
  std::size_t headers = 0;
  const auto count_header = [&](std::string_view name, std::string_view value) {
    record += field_size(name.size()) + field_size(value.size());
    ++headers;
  };
  for_each_header(batch, message, Protocol::kafka, std::cref(count_header));
  return batch_header + field_size(record + length_size(headers));
}

}  // namespace rowcall::sink::kafka
