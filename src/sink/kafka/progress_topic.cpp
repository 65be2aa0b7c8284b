#include "sink/kafka/progress_topic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/packing.hpp"

namespace rowcall::sink::kafka {
namespace {

using namespace std::chrono_literals;

/// Well below the 1 MB that a topic takes by default.
constexpr std::size_t largest_piece = std::size_t{256} << 10U;
/// Small segments, since all that is not compacted yet must be read at a start.
constexpr std::array<std::pair<const char*, const char*>, 4> progress_topic_settings{{
    {"cleanup.policy", "compact"},
    {"segment.bytes", "16777216"},
    {"min.cleanable.dirty.ratio", "0.1"},
    {"max.message.bytes", "1048588"},
}};

std::string piece_key(const std::string& id, std::size_t number) {
  return fmt::format("{}/{}", id, number);
}

void stop_consuming(rd_kafka_topic_t* topic) { rd_kafka_consume_stop(topic, 0); }

}  // namespace

std::vector<ProgressTopic::Piece> ProgressTopic::pieces(const std::string& id,
                                                        std::string_view progress) {
  std::vector<Piece> pieces{{piece_key(id, 0), std::nullopt}};
  if (progress.empty()) return pieces;
  const std::size_t count = (progress.size() - 1) / largest_piece + 1;
  pieces[0].value = Packer().number(count).text(progress.substr(0, largest_piece)).take();
  for (std::size_t number = 1; number < count; ++number) {
    pieces.push_back({piece_key(id, number),
                      std::string(progress.substr(number * largest_piece, largest_piece))});
  }
  return pieces;
}

std::string ProgressTopic::assemble(const std::string& id) const {
  const auto first = pieces_.find(piece_key(id, 0));
  if (first == pieces_.end()) return {};
  try {
    Unpacker in(first->second);
    const std::uint64_t count = in.number();
    std::string progress(in.text());
    for (std::size_t number = 1; number < count; ++number)
      progress += pieces_.at(piece_key(id, number));
    return progress;
  } catch (const std::exception&) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The record {} in the Kafka topic {} is damaged, or is not rowcall's.",
                            first->first, name_));
  }
}

bool ProgressTopic::inspect(Probe& probe, const Deadline& deadline) const {
  const Metadata cluster = probe.metadata(name_, deadline);
  const rd_kafka_resp_err_t code =
      cluster->topic_cnt == 0 ? RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART : cluster->topics[0].err;
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return false;
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw topic_error(code, name_);
  const auto policy = probe.setting(RD_KAFKA_RESOURCE_TOPIC, name_, "cleanup.policy", deadline);
  if (policy && *policy != "compact") {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The Kafka topic {} has cleanup.policy={}, so it would lose the "
                            "progress of a quiet source. Set that to compact.",
                            name_, *policy));
  }
  return true;
}

std::string ProgressTopic::check(Probe& probe, const Deadline& deadline) const {
  return fmt::format("Progress is committed with the messages, to the topic {}{}.", name_,
                     inspect(probe, deadline) ? "" : ", which the first poll will create");
}

void ProgressTopic::create(Probe& probe, const Deadline& deadline) const {
  const int replicas = std::min(probe.metadata(name_, deadline)->broker_cnt, 3);
  std::array<char, 256> problem{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
      rd_kafka_NewTopic_new(name_.c_str(), 1, replicas, problem.data(), problem.size()));
  for (const auto& [setting, value] : progress_topic_settings)
    rd_kafka_NewTopic_set_config(topic.get(), setting, value);
  const rd_kafka_resp_err_t code = probe.create(topic.get(), deadline);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The Kafka topic {}, for progress, does not exist and cannot be "
                            "created: {}. Create it with cleanup.policy=compact.",
                            name_, rd_kafka_err2str(code)),
                rd_kafka_err2name(code));
  }
  while (!inspect(probe, deadline)) {
    deadline.sleep(50ms);
    deadline.check("Kafka");
  }
}

void ProgressTopic::connect(const Deadline& deadline) {
  Probe& probe = probe_.emplace(config_);
  if (!inspect(probe, deadline)) create(probe, deadline);
  topic_.reset();
  consumer_ = start_client(RD_KAFKA_CONSUMER,
                           config_.make({{"isolation.level", Secret("read_committed")},
                                         {"enable.partition.eof", Secret("true")},
                                         {"auto.offset.reset", Secret("earliest")},
                                         {"enable.auto.commit", Secret("false")},
                                         {"allow.auto.create.topics", Secret("false")},
                                         {"fetch.wait.max.ms", Secret("10")},
                                         {"fetch.error.backoff.ms", Secret("50")},
                                         {"queued.max.messages.kbytes", Secret("16384")}}));
  topic_.reset(rd_kafka_topic_new(consumer_.get(), name_.c_str(), nullptr));
  if (!topic_) throw topic_error(rd_kafka_last_error(), name_);
}

void ProgressTopic::take(const rd_kafka_message_t& record) {
  next_ = record.offset + 1;
  const std::string_view key(static_cast<const char*>(record.key), record.key_len);
  if (!key.starts_with(config_.transactional_id)) return;
  if (record.payload == nullptr)
    pieces_.erase(std::string(key));
  else
    pieces_[std::string(key)].assign(static_cast<const char*>(record.payload), record.len);
}

/// A reader of committed records stops before the oldest open transaction, whoever's that is. So
/// the end is taken from one that sees everything, and waited for.
void ProgressTopic::catch_up(Probe& probe, const Deadline& deadline) {
  const Time began = now();
  const std::int64_t end = probe.end_of(name_, deadline);
  if (end < next_) {
    pieces_.clear();  // The topic has been made anew.
    next_ = 0;
  }
  if (next_ < end) {
    if (rd_kafka_consume_start(topic_.get(), 0, next_) != 0)
      throw topic_error(rd_kafka_last_error(), name_);
    const Owned<rd_kafka_topic_t, stop_consuming> consuming(topic_.get());
    Time hidden_since = Time::max();
    while (next_ < end) {
      if (now() - 5s > hidden_since) {
        throw Error(ErrorKind::transient,
                    fmt::format("Another producer's open transaction hides the end of the Kafka "
                                "topic {}, which holds the progress. Kafka aborts it after that "
                                "producer's transaction.timeout.ms.",
                                name_));
      }
      deadline.check("Kafka");
      const Owned<rd_kafka_message_t, rd_kafka_message_destroy> record(
          rd_kafka_consume(topic_.get(), 0, 50));
      if (!record) continue;
      hidden_since = Time::max();
      if (record->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        take(*record);
      } else if (record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        next_ = std::max(next_, record->offset);  // Commit markers take offsets too.
        hidden_since = now();
      } else if (record->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        throw Error(ErrorKind::bad_setup,
                    fmt::format("This user needs the right to read the Kafka topic {}.", name_));
      } else {
        throw client_error(record->err, rd_kafka_message_errstr(record.get()));
      }
    }
  }
  rd_kafka_poll(consumer_.get(), 0);
  known_at_ = began;
}

std::string ProgressTopic::read(const std::string& id, const Deadline& deadline) {
  const Time asked_at = now();
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(50ms)) deadline.check("Kafka");
  try {
    if (!probe_) connect(deadline);
    // Sources that start together share one reading.
    if (probe_ && known_at_ < asked_at) catch_up(*probe_, deadline);
  } catch (const Error&) {
    probe_.reset();
    throw;
  }
  return assemble(id);
}

}  // namespace rowcall::sink::kafka
