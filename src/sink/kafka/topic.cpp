#include "sink/kafka/topic.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/kafka_topic.hpp"
#include "core/text.hpp"

namespace rowcall::sink::kafka {

Topic::Plan Topic::plan(std::size_t size, Time arrived) const {
  // The answer comes from one broker, which may be slow or out of reach while the others work.
  constexpr auto patience = std::chrono::milliseconds(500);
  if (state_ == State::unasked) return Plan::ask;
  if (state_ == State::asking && now() - asked_ < patience) return Plan::wait;
  if (size <= limit_.value_or(largest_taken_)) return Plan::send;
  if (!limit_ || compresses_ || state_ == State::asking) return Plan::send_alone;
  // The limit may have been raised, perhaps for this very message.
  return asked_ < arrived ? Plan::ask : Plan::reject;
}

std::string Topic::too_large(std::size_t size) const {
  return fmt::format(
      "The message is too large: it takes {} bytes, and max.message.bytes of the Kafka topic {} is "
      "{}.",
      grouped(static_cast<std::int64_t>(size)), name_,
      limit_ && *limit_ < size ? grouped(static_cast<std::int64_t>(*limit_)) : "lower");
}

std::size_t Topic::fitting(std::size_t batch_bytes) const {
  return std::clamp<std::size_t>(limit_.value_or(batch_bytes), 1, batch_bytes);
}

void Topic::asked() {
  state_ = State::asking;
  asked_ = now();
}

void Topic::answered(std::optional<std::size_t> limit) {
  state_ = State::answered;
  limit_ = limit;
}

void Topic::took(std::size_t size, std::int32_t partition) {
  begun_partitions_.insert(partition);
  largest_taken_ = std::max(largest_taken_, size);
  // It may only just have been created, or reached.
  if (!std::exchange(exists_, true) && !limit_) forget_answer();
}

void Topic::refused(std::size_t size) {
  if (size <= largest_taken_) largest_taken_ = 0;
}

void Topic::forget_producer() {
  forget_answer();
  begun_partitions_.clear();
}

Topic* Topics::find(std::string_view name) {
  if (const auto known = topics_.find(name); known != topics_.end()) return &known->second;
  if (!is_topic_name(name) || name == config_.progress_topic) return nullptr;
  return &topics_.try_emplace(std::string(name), std::string(name), config_.compresses)
              .first->second;
}

void Topics::forget_producer() {
  for (auto& [name, topic] : topics_) topic.forget_producer();
}

std::string invalid_topic_reason() {
  return fmt::format("The message's topic is not valid, or is the one for progress. {}",
                     topic_name_rule);
}

std::string too_large_for_client(std::size_t size) {
  return fmt::format(
      "The message is too large: it takes {}, and the sink's property message.max.bytes allows "
      "less.",
      counted(static_cast<std::int64_t>(size), "byte"));
}

std::size_t halved(std::size_t refused_bytes, std::size_t batch_bytes) {
  return std::max<std::size_t>(std::min(refused_bytes, batch_bytes) / 2, 1);
}

}  // namespace rowcall::sink::kafka
