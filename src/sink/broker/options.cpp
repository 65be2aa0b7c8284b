#include "sink/broker/options.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "core/text.hpp"
#include "core/url_login.hpp"
#include "http/url.hpp"
#include "sink/system_error.hpp"

namespace rowcall::sink::broker {
namespace {

std::optional<Server> parse_server(const Flavour& flavour, std::string_view url, bool wants_tls) {
  const std::optional<http::Url> parts = http::Url::parse(url);
  if (!parts || (parts->scheme != flavour.scheme && parts->scheme != flavour.tls_scheme))
    return std::nullopt;
  // The libraries would end a name at a zero byte, and so reach another virtual host or user.
  if (url.find("%00") != std::string_view::npos) return std::nullopt;
  // Each of these may be the rest of a password that was not encoded.
  if (with_encoded_login(url).find_first_of("?#") != std::string::npos ||
      parts->path.find('@') != std::string::npos) {
    return std::nullopt;
  }

  const std::string& host = parts->host;
  const std::string path = http::percent_decoded(parts->path);
  const bool uses_tls = wants_tls || parts->scheme == flavour.tls_scheme;
  const int port =
      parse_number<int>(parts->port).value_or(uses_tls ? flavour.tls_port : flavour.port);
  if (host.empty() || path.empty()) return std::nullopt;
  return Server{.host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host,
                .port = port,
                .label = fmt::format("{} at {}:{}", flavour.name, host, port),
                .uses_tls = uses_tls,
                .user = Secret(http::percent_decoded(parts->user)),
                .password = Secret(http::percent_decoded(parts->password)),
                .path = path.substr(1)};
}

}  // namespace

std::vector<Setting> Options::settings(std::string url_help, std::vector<Setting> own) {
  using Kind = Setting::Kind;
  const Setting tls{.name = "tls",
                    .kind = Kind::group,
                    .help = "Turns on TLS, which verifies the server's certificate and host name.",
                    .fields = http::TlsFiles::settings(http::TlsFiles::Key::plain)};
  own.insert(
      own.begin(),
      {{.name = "url",
        .kind = Kind::secret,
        .help = std::move(url_help) +
                " Several, with commas between them, are tried in turn. Errors show only the "
                "host and port.",
        .required = true},
       {.name = "user", .help = "The user's name, in place of the URL's."},
       {.name = "password", .kind = Kind::secret, .help = "The password, in place of the URL's."}});
  own.insert(own.end(),
             {tls,
              {.name = "in_flight",
               .kind = Kind::integer,
               .help = "How many messages may await the broker's answer at once.",
               .fallback = "1000",
               .least = 1,
               .most = 10'000},
              {.name = "in_flight_per_key",
               .kind = Kind::integer,
               .help = "How many of those may have the same key. Above 1, a message can pass an "
                       "earlier one of its key that the broker refuses.",
               .fallback = "1",
               .least = 1,
               .most = 10'000},
              {.name = "timeout",
               .kind = Kind::duration,
               .help = "How long to wait for a connection, or for the next answer, before "
                       "connecting anew.",
               .fallback = "30s",
               .least = 100'000}});
  return own;
}

Options::Options(const Flavour& its_flavour, const Settings& settings)
    : flavour(its_flavour),
      tls(settings["tls"]),
      in_flight(settings["in_flight"].integer()),
      in_flight_per_key(settings["in_flight_per_key"].integer()),
      timeout(std::min<Duration>(settings["timeout"].duration(), std::chrono::hours(24))) {
  if (settings.has(flavour.destination_setting))
    destination = settings[flavour.destination_setting].text;
  for (const std::string_view url : split(settings["url"].text, ",")) {
    auto server = parse_server(flavour, trim(url), settings.has("tls"));
    if (!server) {
      settings["url"].fail(
          fmt::format("The `url` must be like {}://host:{} or {}://host:{}, with no query. Marks "
                      "in a password must be percent-encoded; `password` takes one as it is.",
                      flavour.scheme, flavour.port, flavour.tls_scheme, flavour.tls_port));
    }
    if (settings.has("user")) server->user = settings["user"].secret();
    if (settings.has("password")) server->password = settings["password"].secret();
    if (server->user.empty() && !server->password.empty())
      settings["url"].fail("A password needs a `user`.");
    servers.push_back(std::move(*server));
  }
}

void check_files(const http::TlsFiles& files) {
  for (const std::string* file : {&files.ca, &files.certificate, &files.key}) {
    if (!file->empty() && ::access(file->c_str(), R_OK) != 0) throw system_error("read", *file);
  }
  // OpenSSL would ask for the password at the terminal.
  std::ifstream key(files.key);
  for (std::string line; std::getline(key, line);) {
    if (line.starts_with("-----BEGIN ENCRYPTED") || line.starts_with("Proc-Type:")) {
      throw Error(ErrorKind::bad_setup,
                  fmt::format("The key in {} is encrypted. This sink needs it as plain PEM, "
                              "which `openssl pkey` writes.",
                              files.key));
    }
  }
}

}  // namespace rowcall::sink::broker
