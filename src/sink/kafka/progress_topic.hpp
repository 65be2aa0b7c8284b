#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sink/kafka/probe.hpp"

namespace rowcall::sink::kafka {

/// The compacted topic in whose first partition every source's progress is kept. Progress may be
/// larger than a message, so it is cut into pieces, each under the key `ID/NUMBER`. The first piece
/// starts with how many there are. Safe for threads.
class ProgressTopic {
 public:
  struct Piece {
    std::string key;
    /// Missing in the tombstone that stands for no progress.
    std::optional<std::string> value;
  };

  explicit ProgressTopic(const Config& config) : config_(config), name_(config.progress_topic) {}

  /// What must be written, in one transaction, for `read` to give `progress`.
  static std::vector<Piece> pieces(const std::string& id, std::string_view progress);

  /// Says in a sentence how things stand. Changes nothing. Throws Error.
  std::string check(Probe& probe, const Deadline& deadline) const;

  /// The progress that had been committed under `id` when this call began. Creates the topic if
  /// need be. Throws Error.
  std::string read(const std::string& id, const Deadline& deadline);

 private:
  /// Gives false if it is missing. Throws `bad_setup` if it could lose progress.
  bool inspect(Probe& probe, const Deadline& deadline) const;
  void create(Probe& probe, const Deadline& deadline) const;
  void connect(const Deadline& deadline);
  void catch_up(Probe& probe, const Deadline& deadline);
  void take(const rd_kafka_message_t& record);
  std::string assemble(const std::string& id) const;

  const Config& config_;
  const std::string& name_;

  std::timed_mutex mutex_;
  std::optional<Probe> probe_;
  Client consumer_;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  /// This sink's pieces, as of the offset `next_`. All that was committed by `known_at_` is in.
  std::map<std::string, std::string, std::less<>> pieces_;
  std::int64_t next_ = 0;
  Time known_at_{};
};

}  // namespace rowcall::sink::kafka
