#include "format/avro/registry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/confidential.hpp"
#include "core/json_text.hpp"
#include "core/kafka_topic.hpp"
#include "core/text.hpp"

namespace rowcall::format::avro {
namespace {

/// Rows can name any number of topics.
constexpr std::size_t most_known_ids = 10'000;

std::string subject_path(const std::string& subject) {
  return "/subjects/" + http::percent_encoded(subject);
}

Error incompatible_with(const std::string& subject) {
  return {ErrorKind::bad_setup,
          fmt::format("The schema of these columns is not compatible with the subject '{}'. Cast "
                      "or map the changed column to its old type, give it a new name, or relax the "
                      "subject's compatibility.",
                      subject),
          "409"};
}

Error not_registered_under(const std::string& subject) {
  return {ErrorKind::bad_setup,
          fmt::format("The subject '{}' lacks the schema of these columns, and 'register' is off. "
                      "Register what `rowcall schema --format avro` prints.",
                      subject)};
}

}  // namespace

Setting registry_setting() {
  using Kind = Setting::Kind;
  Setting setting{
      .name = "registry",
      .kind = Kind::group,
      .help = "A schema registry with Confluent's API. Messages then have Confluent's wire format.",
      .fields = {{.name = "url",
                  .kind = Kind::secret,
                  .help = "Where its API starts. Errors show only the host and port.",
                  .required = true},
                 {.name = "subject",
                  .help = "The one subject to use. The default is the message's Kafka topic, or "
                          "else the source's name, and then `-value`."},
                 {.name = "register",
                  .kind = Kind::boolean,
                  .help = "Whether a new schema is registered. If not, the source pauses until "
                          "someone else has done so.",
                  .fallback = "true"}}};
  for (Setting& shared : http::client_settings()) setting.fields.push_back(std::move(shared));
  return setting;
}

Registry::Registry(const Settings& group, const std::string& source,
                   std::vector<std::string> topics)
    : options_(group),
      client_(options_),
      url_(group["url"].text),
      origin_(http::origin_of(url_).value_or("")),
      registers_(group["register"].boolean()),
      follows_topic_(!group.has("subject")),
      subjects_(std::move(topics)) {
  if (origin_.empty() || url_.find_first_of("?#") != std::string::npos)
    group["url"].fail("The `url` must be a valid http or https URL, with no query.");
  while (url_.ends_with('/')) url_.pop_back();

  if (subjects_.empty()) subjects_ = {source};
  for (std::string& subject : subjects_) subject += "-value";
  if (!follows_topic_) subjects_ = {group["subject"].text};
  if (subjects_.front().empty()) group["subject"].fail("A subject cannot be empty.");
}

http::Response Registry::ask(http::Client& client, const std::string& path,
                             const std::string* schema, const Deadline& deadline) const {
  constexpr std::string_view media_type = "application/vnd.schemaregistry.v1+json";
  http::Request request{.url = url_ + path,
                        .headers = {{"Accept", fmt::format("{}, application/json", media_type)}},
                        .answer_limit = std::size_t{16} << 20U};
  if (schema != nullptr) {
    Bytes quoted;
    std::ignore = write_json_string(quoted, *schema);
    request.method = "POST";
    request.headers.push_back({"Content-Type", std::string(media_type)});
    request.body = fmt::format(R"({{"schema":{}}})", quoted.view());
  }
  http::Response response = client.perform(request, deadline);
  // The codes 40401 and up are for a subject, version or schema; a wrong URL gives plain 404.
  const std::string code = response.status == 404 ? response.member("error_code") : "";
  if (!response.error || response.status == 409 || code.size() == 5) return response;

  const Error error = response.error->within("The schema registry failed");
  if (error.kind() != ErrorKind::bad_data) throw Error(error);
  throw Error(ErrorKind::bad_setup, error.what(), error.code());
}

std::uint32_t Registry::id_under(const std::string& subject, const std::string& schema,
                                 const Deadline& deadline) {
  const http::Response response =
      ask(client_, subject_path(subject) + (registers_ ? "/versions" : ""), &schema, deadline);
  // A subject that is not a usual one is named by a row.
  const std::string shown =
      std::ranges::count(subjects_, subject) > 0 ? subject : confidential(subject);
  if (response.status == 409) throw incompatible_with(shown);
  if (response.status == 404 && !registers_) throw not_registered_under(shown);
  const auto id = parse_number<std::uint32_t>(response.member("id"));
  if (response.error || !id) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("{} gave no id for the schema. Is it a schema registry?", origin_));
  }
  return *id;
}

std::uint32_t Registry::id_of(const std::string& schema, const Hash& hash, std::string_view topic,
                              const Deadline& deadline) {
  if (!follows_topic_ || !is_topic_name(topic)) topic = {};
  const Hash key = topic.empty() ? hash : hash.with(Hash::of(topic));
  if (const auto known = ids_.find(key); known != ids_.end()) return known->second;

  // Readers look a schema up by its id alone, so the id under any of the subjects serves.
  std::uint32_t id = 0;
  for (const std::string& subject :
       topic.empty() ? subjects_ : std::vector{fmt::format("{}-value", topic)}) {
    id = id_under(subject, schema, deadline);
  }
  if (ids_.size() == most_known_ids) ids_.clear();
  return ids_[key] = id;
}

std::string Registry::check_subject(http::Client& client, const std::string& subject,
                                    const std::string& schema, const Deadline& deadline) const {
  const http::Response found = ask(client, subject_path(subject), &schema, deadline);
  if (!found.error) return fmt::format("The subject '{}' has the schema.", subject);
  if (!registers_) throw not_registered_under(subject);

  // Confluent calls any schema compatible with the latest version of a subject that has none.
  const std::string versions = subject_path(subject) + "/versions";
  if (ask(client, versions, nullptr, deadline).status == 404)
    return fmt::format("The subject '{}' will be created.", subject);
  const http::Response trial =
      ask(client, "/compatibility" + versions + "/latest", &schema, deadline);
  if (trial.member("is_compatible") != "true") throw incompatible_with(subject);
  return fmt::format("The schema will be a new version of the subject '{}'.", subject);
}

std::string Registry::check(const std::optional<std::string>& schema,
                            const Deadline& deadline) const {
  http::Client client(options_);
  std::string said = fmt::format("Reached the schema registry at {}.", origin_);
  for (const std::string& subject : subjects_) {
    if (schema) {
      said += ' ' + check_subject(client, subject, *schema, deadline);
    } else {
      ask(client, subject_path(subject) + "/versions", nullptr, deadline);
    }
  }
  return said;
}

}  // namespace rowcall::format::avro
