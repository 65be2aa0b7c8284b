#include "sink/rabbitmq/rabbitmq_sink.hpp"

#include "sink/broker/broker_sink.hpp"
#include "sink/rabbitmq/exchange_link.hpp"

namespace rowcall::sink {
namespace {

std::unique_ptr<Sink> make_rabbitmq_sink(const Settings& settings) {
  broker::Options options({.name = "RabbitMQ",
                           .destination_noun = "routing key",
                           .destination_setting = "routing_key",
                           .scheme = "amqp",
                           .tls_scheme = "amqps",
                           .port = 5672,
                           .tls_port = 5671},
                          settings);
  for (const char* name : {"exchange", "routing_key"}) {
    if (settings[name].text.size() > rabbitmq::longest_name)
      settings[name].fail("RabbitMQ takes no name that is longer than 255 bytes.");
  }
  std::string exchange = settings["exchange"].text;
  if (exchange.empty() && options.destination == "")
    settings["routing_key"].fail("Without an `exchange`, the `routing_key` must name a queue.");
  if (!exchange.empty() && !options.destination) options.destination = "";
  return broker::make_sink(
      {std::move(options),
       [exchange = std::move(exchange), heartbeat = settings["heartbeat"].duration()](
           const broker::Options& shared, const broker::Server& server) {
         return rabbitmq::connect(shared, server, exchange, heartbeat);
       }});
}

}  // namespace

Kind rabbitmq_kind() {
  return {
      .setting = {.name = "rabbitmq",
                  .kind = Setting::Kind::group,
                  .help = "Publishes persistent messages to RabbitMQ. A message is accepted once "
                          "the broker confirms that it has reached a queue.",
                  .fields = broker::Options::settings(
                      "As `amqp://user:password@host:5672/vhost`, or `amqps://` for TLS.",
                      {{.name = "exchange",
                        .help = "The exchange, which must exist. Without it, the routing key "
                                "names a queue."},
                       {.name = "routing_key",
                        .help = "The routing key for messages that have no `topic` of their own."},
                       {.name = "heartbeat",
                        .kind = Setting::Kind::duration,
                        .help = "How often each side shows that it is alive, unless the broker "
                                "asks for less. Two missed heartbeats end the connection.",
                        .fallback = "30s",
                        .least = 1'000'000}})},
      .make = make_rabbitmq_sink};
}

}  // namespace rowcall::sink
