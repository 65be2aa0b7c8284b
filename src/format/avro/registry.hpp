#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/hash.hpp"
#include "http/client.hpp"

namespace rowcall::format::avro {

/// Declares the group `registry`.
Setting registry_setting();

/// A schema registry with Confluent's API, as one source uses it. One thread at a time. Its errors
/// are `transient` or `bad_setup`, since no row is to blame for them.
class Registry {
 public:
  /// `topics` are those of the source's Kafka sinks. Reaches nothing. Throws UsageError.
  Registry(const Settings& group, const std::string& source, std::vector<std::string> topics);

  /// The id of `schema`, whose hash is given, for a message with its own `topic`, or with none if
  /// that is empty. Asks only the first time.
  std::uint32_t id_of(const std::string& schema, const Hash& hash, std::string_view topic,
                      const Deadline& deadline);

  /// Says whether the usual subjects have `schema` or would take it; with no schema, only that the
  /// registry answers. Changes nothing.
  std::string check(const std::optional<std::string>& schema, const Deadline& deadline) const;

 private:
  /// An answer that is success, or the registry's own "not found".
  http::Response ask(http::Client& client, const std::string& path, const std::string* schema,
                     const Deadline& deadline) const;
  std::uint32_t id_under(const std::string& subject, const std::string& schema,
                         const Deadline& deadline);
  std::string check_subject(http::Client& client, const std::string& subject,
                            const std::string& schema, const Deadline& deadline) const;

  http::Options options_;
  http::Client client_;
  std::string url_;
  std::string origin_;
  bool registers_;
  bool follows_topic_;
  /// Those of a message with no topic of its own.
  std::vector<std::string> subjects_;
  std::unordered_map<Hash, std::uint32_t, Hash::Hasher> ids_;
};

}  // namespace rowcall::format::avro
