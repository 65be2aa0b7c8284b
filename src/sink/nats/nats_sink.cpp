#include "sink/nats/nats_sink.hpp"

#include "sink/broker/broker_sink.hpp"
#include "sink/nats/protocol.hpp"
#include "sink/nats/stream_link.hpp"

namespace rowcall::sink {
namespace {

std::unique_ptr<Sink> make_nats_sink(const Settings& settings) {
  broker::Options options({.name = "NATS",
                           .destination_noun = "subject",
                           .destination_setting = "subject",
                           .scheme = "nats",
                           .tls_scheme = "tls",
                           .port = 4222,
                           .tls_port = 4222},
                          settings);
  if (options.destination && !nats::is_subject(*options.destination))
    settings["subject"].fail(nats::subject_rule);
  nats::Login login{settings["token"].secret(), settings["credentials_file"].text};
  for (const broker::Server& server : options.servers) {
    const int ways = static_cast<int>(!server.user.empty()) +
                     static_cast<int>(!login.token.empty()) +
                     static_cast<int>(!login.credentials_file.empty());
    if (ways > 1) settings.fail("Log in with only one of a user, `token` and `credentials_file`.");
    if (!server.path.empty()) settings["url"].fail("A URL for NATS has no path. Use `subject`.");
  }
  return broker::make_sink(
      {std::move(options),
       [login = std::move(login)](const broker::Options& shared, const broker::Server& server) {
         return nats::connect(shared, server, login);
       }});
}

}  // namespace

Kind nats_kind() {
  return {.setting = {.name = "nats",
                      .kind = Setting::Kind::group,
                      .help = "Publishes to NATS JetStream. A message is accepted once a stream "
                              "acknowledges it, and the stream drops its repeats.",
                      .fields = broker::Options::settings(
                          "As `nats://user:password@host:4222`, or `tls://` for TLS.",
                          {{.name = "token",
                            .kind = Setting::Kind::secret,
                            .help = "A token to log in with."},
                           {.name = "credentials_file",
                            .kind = Setting::Kind::path,
                            .help = "A `.creds` file to log in with, read at each connection."},
                           {.name = "subject",
                            .help = "The subject for messages that have no `topic` of their own. A "
                                    "stream must hold it."}})},
          .make = make_nats_sink};
}

}  // namespace rowcall::sink
