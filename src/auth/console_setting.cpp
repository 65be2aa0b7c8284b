#include "auth/console_setting.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/text.hpp"

namespace rowcall::auth {
namespace {

struct Authority {
  /// In lower case, and without brackets.
  std::string host;
  std::string_view port;
};

Authority authority_of(std::string_view text) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {lower_case(host), colon == std::string_view::npos ? "" : text.substr(colon + 1)};
}

enum class Reach : std::uint8_t { no_address, loopback, network };

Reach reach_of(const std::string& host) {
  if (in_addr four{}; ::inet_pton(AF_INET, host.c_str(), &four) == 1) {
    return ntohl(four.s_addr) >> 24U == IN_LOOPBACKNET ? Reach::loopback : Reach::network;
  }
  if (in6_addr six{}; ::inet_pton(AF_INET6, host.c_str(), &six) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&six) ? Reach::loopback : Reach::network;
  }
  return Reach::no_address;
}

}  // namespace

const Setting& console_setting() {
  using enum Setting::Kind;
  constexpr std::int64_t second = Duration(std::chrono::seconds(1)).count();
  static const Setting setting{
      .name = "console",
      .kind = group,
      .help =
          "Serves the console, the API, `/metrics`, `/healthz` and `/readyz`. Without it "
          "nothing listens. `console: HOST:PORT` is short for `listen` alone.",
      .fields =
          {
              {.name = "listen",
               .help =
                   "An IP address or `localhost`, and a port: `127.0.0.1:8470`. Any address but a "
                   "loopback one needs a certificate.",
               .required = true},
              {.name = "certificate",
               .kind = path,
               .help =
                   "A PEM file with the certificate and its chain, for HTTPS. It is read again at "
                   "a reload."},
              {.name = "key",
               .kind = path,
               .help = "A PEM file with the certificate's private key."},
              {.name = "hosts",
               .kind = names,
               .help =
                   "The names by which it is reached, besides `localhost` and IP addresses. With "
                   "a certificate and no `hosts`, any name will do."},
              {.name = "behind_proxy",
               .kind = boolean,
               .help = "Whether all requests come through an HTTPS proxy that appends its client's "
                       "address to `X-Forwarded-For`.",
               .fallback = "false"},
              {.name = "public_metrics",
               .kind = boolean,
               .help =
                   "Whether `/metrics` needs no token. By default that is so only on a loopback "
                   "address with no proxy."},
              {.name = "session_idle",
               .kind = duration,
               .help = "A login ends after this long without a request.",
               .fallback = "1h",
               .least = second},
              {.name = "session_limit",
               .kind = duration,
               .help = "A login ends after this long in any case.",
               .fallback = "12h",
               .least = second},
              {.name = "files",
               .kind = path,
               .help =
                   "The one folder in which settings made in the console may name files: for file "
                   "sinks, SQLite databases and certificates. Without it they can name none."},
          },
      .shorthand = "listen"};
  return setting;
}

ConsoleOptions ConsoleOptions::read(const Settings& console) {
  const Settings& listen = console["listen"];
  const auto [host, port_text] = authority_of(listen.text);
  const std::string address = host == "localhost" ? "127.0.0.1" : host;
  const Reach reach = reach_of(address);
  const std::optional<std::uint16_t> port = parse_number<std::uint16_t>(port_text);
  if (reach == Reach::no_address || !port) {
    listen.fail("The console needs an IP address and a port to listen on, such as 127.0.0.1:8470.");
  }
  if (console.has("certificate") != console.has("key")) {
    console.fail("The console needs both 'certificate' and 'key', or neither.");
  }
  if (reach == Reach::network && !console.has("certificate")) {
    listen.fail(
        "Plain HTTP is served only on a loopback address, so that no password crosses a network in "
        "clear. Listen on 127.0.0.1, or give the console a 'certificate' and a 'key'.");
  }

  ConsoleOptions options{.address = address,
                         .port = *port,
                         .certificate = console["certificate"].path(),
                         .key = console["key"].path(),
                         .behind_proxy = console["behind_proxy"].boolean(),
                         .session_idle = console["session_idle"].duration(),
                         .session_limit = console["session_limit"].duration()};
  options.public_metrics = console.has("public_metrics")
                               ? console["public_metrics"].boolean()
                               : reach == Reach::loopback && !options.behind_proxy;
  for (const Settings& name : console["hosts"].children) {
    if (name.text.empty() || name.text.find_first_of(":/* ") != std::string::npos) {
      name.fail("'hosts' takes bare names such as rowcall.example.org, with no port or wildcard.");
    }
    options.hosts.push_back(lower_case(name.text));
  }
  return options;
}

bool ConsoleOptions::answers_to(std::string_view host_header) const {
  const std::string host = authority_of(host_header).host;
  // A browser has checked the certificate against the name.
  if (has_tls() && hosts.empty()) return true;
  return host == "localhost" || reach_of(host) != Reach::no_address ||
         std::ranges::count(hosts, host) > 0;
}

std::string ConsoleOptions::url() const {
  if (behind_proxy && !hosts.empty()) return "https://" + hosts.front();
  std::string host = address.find(':') == std::string::npos ? address : '[' + address + ']';
  if (address == "0.0.0.0" || address == "::") host = "localhost";
  if (!hosts.empty()) host = hosts.front();
  return fmt::format("{}://{}:{}", has_tls() ? "https" : "http", host, port);
}

}  // namespace rowcall::auth
