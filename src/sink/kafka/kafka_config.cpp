#include "sink/kafka/kafka_config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/confidential.hpp"
#include "core/error.hpp"
#include "core/kafka_topic.hpp"
#include "core/loopback.hpp"
#include "core/message.hpp"
#include "core/text.hpp"
#include "http/tls_files.hpp"

namespace rowcall::sink::kafka {
namespace {

/// A property on which a promise rests.
struct Fixed {
  std::array<std::string_view, 2> names;
  /// The spellings of its one allowed value, if it has one. The first is always set.
  std::array<std::string_view, 2> values;
  std::string_view reason;
};

constexpr std::array<Fixed, 9> fixed_properties{{
    {{"acks", "request.required.acks"}, {"all", "-1"}, "a broker's crash could lose messages"},
    {{"enable.idempotence"}, {"true"}, "a retry could repeat or reorder messages"},
    {{"enable.gapless.guarantee"}, {"true"}, "messages could overtake one that failed"},
    {{"message.timeout.ms", "delivery.timeout.ms"}, {"0"}, "an outage could repeat messages"},
    {{"retries", "message.send.max.retries"}, {"2147483647"}, "an outage could repeat messages"},
    {{"delivery.report.only.error"}, {"false"}, "no message would be known to have arrived"},
    {{"queuing.strategy"}, {"fifo"}, "messages would be reordered"},
    {{"transactional.id"}, {}, "for transactions, set `exactly_once`"},
    {{"bootstrap.servers", "metadata.broker.list"}, {}, "`brokers` names the brokers"},
}};

/// librdkafka's explanation is not used, since it repeats the value.
rd_kafka_conf_res_t set_property(rd_kafka_conf_t* conf, const Property& property) {
  std::array<char, 512> explanation{};
  return rd_kafka_conf_set(conf, property.name.c_str(), property.value.reveal().c_str(),
                           explanation.data(), explanation.size());
}

std::string value_in(const Conf& conf, const char* name) {
  std::array<char, 64> value{};
  std::size_t size = value.size();
  rd_kafka_conf_get(conf.get(), name, value.data(), &size);
  return value.data();
}

bool is_on_this_machine(std::string_view broker) {
  broker = trim(broker);
  return is_loopback(broker.starts_with('[') ? broker.substr(1, broker.find(']') - 1)
                                             : broker.substr(0, broker.find(':')));
}

}  // namespace

Setting Config::setting() {
  using Kind = Setting::Kind;
  const Setting tls{
      .name = "tls",
      .kind = Kind::group,
      .help =
          "Turns on TLS, which verifies each broker's certificate and host name. `tls: {}` "
          "trusts the system's authorities.",
      .fields = http::TlsFiles::settings(http::TlsFiles::Key::may_be_encrypted)};
  const Setting sasl{
      .name = "sasl",
      .kind = Kind::group,
      .help = "Logs in with a password.",
      .fields = {
          {.name = "mechanism",
           .kind = Kind::choice,
           .help = "How to log in. PLAIN sends the password itself, so it needs `tls`.",
           .required = true,
           .choices = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}},
          {.name = "user", .help = "The user's name.", .required = true},
          {.name = "password", .kind = Kind::secret, .help = "The password.", .required = true},
          {.name = "allow_plaintext",
           .kind = Kind::boolean,
           .help = "Lets PLAIN send the password to another machine without TLS.",
           .fallback = "false"}}};
  return {
      .name = "kafka",
      .kind = Kind::group,
      .help = "Produces to Kafka. A message is accepted once every in-sync replica has it.",
      .fields = {
          {.name = "brokers",
           .kind = Kind::names,
           .help = "The brokers to ask first, as `host:port`: a list, or one text with "
                   "commas.",
           .required = true},
          {.name = "topic", .help = "The topic for messages that do not name one of their own."},
          {.name = "tombstones",
           .kind = Kind::boolean,
           .help = "Whether an events source's Delete is sent as its key with no value, by which a "
                   "compacted topic forgets that key.",
           .fallback = "false"},
          {.name = "exactly_once",
           .kind = Kind::boolean,
           .help = "Whether messages and progress are committed in one Kafka transaction, so that "
                   "a consumer with `isolation.level=read_committed` gets each row once.",
           .fallback = "false"},
          {.name = "progress_topic",
           .help = "With `exactly_once`, the compacted topic for progress. It is created if it is "
                   "missing.",
           .fallback = "rowcall-progress"},
          {.name = "transactional_id",
           .help = "With `exactly_once`, what each transactional id starts with; the names of the "
                   "sink and the source follow. By default `rowcall.` and the topic. Deployments "
                   "that share all of these take each other for an older instance."},
          {.name = "max_producers",
           .kind = Kind::integer,
           .help = "With `exactly_once`, how many sources may have a producer open at a time. "
                   "Further sources take turns, which is slower.",
           .fallback = "32",
           .least = 1,
           .most = 10000},
          tls,
          sasl,
          {.name = "properties",
           .kind = Kind::map,
           .help = "Any librdkafka properties, such as `compression.type`. Those that "
                   "could lose, repeat or reorder messages are refused.",
           .each = []() -> const Setting& {
             static const Setting value{.kind = Kind::secret, .help = "The property's value."};
             return value;
           }}}};
}

Config::Config(const Settings& settings)
    : brokers(join(settings["brokers"].names(), ",")),
      topic(settings["topic"].text),
      tombstones(settings["tombstones"].boolean()),
      exactly_once(settings["exactly_once"].boolean()) {
  if (trim(brokers).empty()) settings["brokers"].fail("`brokers` must name a broker.");
  if (settings.has("topic") && !is_topic_name(topic)) settings["topic"].fail(topic_name_rule);

  add("bootstrap.servers", brokers);
  add("client.id", "rowcall");
  // Whole pages are queued at once, so a longer wait would gather nothing more. Without any,
  // a page goes in many small requests.
  add("linger.ms", "1");
  add("socket.nagle.disable", "true");
  add("socket.keepalive.enable", "true");
  add("reconnect.backoff.max.ms", "2000");
  add("topic.metadata.propagation.max.ms", "3000");
  // Messages without a key must reach the partitioner too.
  add("sticky.partitioning.linger.ms", "0");
  // The topic's own limit decides.
  add("message.max.bytes", std::to_string(max_message_bytes + (std::size_t{1} << 20U)));
  for (const Fixed& fixed : fixed_properties)
    if (!fixed.values[0].empty()) add(std::string(fixed.names[0]), std::string(fixed.values[0]));
  add_security(settings);
  add_transactions(settings);
  for (const Settings& property : settings["properties"].children) add_users(property);

  const Conf conf = make({});
  batch_bytes = parse_number<std::size_t>(value_in(conf, "batch.size")).value_or(1);
  transaction_timeout_ms = value_in(conf, "transaction.timeout.ms");
}

void Config::add_transactions(const Settings& settings) {
  for (const char* name : {"progress_topic", "transactional_id", "max_producers"}) {
    if (settings.has(name) && !exactly_once)
      settings[name].fail(fmt::format("`{}` needs `exactly_once: true`.", name));
  }
  progress_topic = settings["progress_topic"].text;
  if (!is_topic_name(progress_topic)) settings["progress_topic"].fail(topic_name_rule);
  if (topic == progress_topic) settings["topic"].fail("That is the topic for progress.");
  transactional_id = settings.has("transactional_id") ? settings["transactional_id"].text
                     : topic.empty()                  ? "rowcall"
                                                      : "rowcall." + topic;
  max_producers = settings["max_producers"].integer();
  if (!exactly_once) return;
  // For so long, a transaction that a crash has left open may hold consumers back.
  add("transaction.timeout.ms", "30000");
  // A broker turns a transaction away until it has finished with the one before.
  add("retry.backoff.ms", "10");
}

std::string_view Config::topic_of(const Batch& batch, const Message& message) const {
  if (message.topic.present()) return batch.text(message.topic);
  if (topic.empty())
    throw Error(ErrorKind::bad_setup, "Neither the message nor the sink names a topic.");
  return topic;
}

std::string Config::shown(const std::string& name) const {
  return name == topic || name == progress_topic ? name : confidential(name);
}

void Config::add(std::string name, std::string value) {
  properties_.push_back({std::move(name), Secret(std::move(value))});
}

void Config::add_security(const Settings& settings) {
  const Settings& tls = settings["tls"];
  const Settings& sasl = settings["sasl"];
  const http::TlsFiles files(tls);
  if (sasl["mechanism"].text == "PLAIN" && !tls.given && !sasl["allow_plaintext"].boolean() &&
      !settings["properties"].has("security.protocol") &&
      !std::ranges::all_of(split(brokers, ","), is_on_this_machine)) {
    sasl.fail(
        "PLAIN would send the password to another machine unencrypted. Add `tls: {}` to the sink, "
        "use SCRAM, or set `allow_plaintext: true`.");
  }
  add("security.protocol",
      std::string(sasl.given ? "sasl_" : "") + (tls.given ? "ssl" : "plaintext"));
  add("ssl.endpoint.identification.algorithm", "https");
  const auto pass = [&](const char* name, const std::string& value) {
    if (!value.empty()) add(name, value);
  };
  pass("ssl.ca.location", files.ca);
  pass("ssl.certificate.location", files.certificate);
  pass("ssl.key.location", files.key);
  pass("ssl.key.password", files.key_password.reveal());
  pass("sasl.mechanism", sasl["mechanism"].text);
  pass("sasl.username", sasl["user"].text);
  pass("sasl.password", sasl["password"].text);
}

void Config::add_users(const Settings& property) {
  add(property.name, property.text);
  const rd_kafka_conf_res_t result =
      set_property(Conf(rd_kafka_conf_new()).get(), properties_.back());
  if (result == RD_KAFKA_CONF_UNKNOWN)
    property.fail(fmt::format("librdkafka has no property '{}'.", property.name));
  if (result != RD_KAFKA_CONF_OK)
    property.fail(fmt::format("librdkafka does not take this value for '{}'.", property.name));

  std::string_view name = property.name;
  if (name.starts_with("topic.")) name.remove_prefix(6);  // As librdkafka does.
  const std::string value = lower_case(trim(property.text));
  for (const Fixed& fixed : fixed_properties) {
    if (std::ranges::count(fixed.names, name) > 0 &&
        (value.empty() || std::ranges::count(fixed.values, value) == 0)) {
      property.fail(fmt::format("'{}' cannot be changed: {}.", property.name, fixed.reason));
    }
  }
  if (name == "partitioner" && value == "random")
    property.fail("The partitioner cannot be 'random': a key's messages would be reordered.");
  if (name == "partitioner" && value.starts_with("consistent"))
    partitioner = rd_kafka_msg_partitioner_consistent;
  if (name == "partitioner" && value.starts_with("fnv1a"))
    partitioner = rd_kafka_msg_partitioner_fnv1a;
  if (name == "compression.type" || name == "compression.codec") compresses = value != "none";
}

Conf Config::make(const std::vector<Property>& overrides) const {
  Conf conf(rd_kafka_conf_new());
  for (const auto* properties : {&properties_, &overrides}) {
    for (const Property& property : *properties) {
      if (set_property(conf.get(), property) != RD_KAFKA_CONF_OK)
        throw UsageError(fmt::format("This librdkafka cannot set '{}'.", property.name));
    }
  }
  return conf;
}

}  // namespace rowcall::sink::kafka
