#include "api/server.hpp"

#include <fmt/core.h>

#include <typeinfo>

#include "api/gate.hpp"
#include "api/http_server.hpp"
#include "api/routes.hpp"
#include "console/files.hpp"
#include "core/confidential.hpp"
#include "core/text.hpp"
#include "telemetry/log.hpp"

namespace rowcall::api {
namespace {

using Options = auth::ConsoleOptions;

/// Enough for a name and two passwords.
constexpr std::size_t most_stranger_bytes = std::size_t{32} << 10U;

constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

Response guarded(Response response, const Options& options) {
  auto& headers = response.headers;
  const bool has_tag = !headers.empty() && headers.front().first == "ETag";
  headers.insert(headers.end(), {{"Cache-Control", has_tag ? "no-cache" : "no-store"},
                                 {"Content-Security-Policy", content_policy},
                                 {"X-Content-Type-Options", "nosniff"},
                                 {"Referrer-Policy", "same-origin"},
                                 {"Cross-Origin-Opener-Policy", "same-origin"},
                                 {"Cross-Origin-Resource-Policy", "same-origin"}});
  if (options.is_secure()) headers.emplace_back("Strict-Transport-Security", "max-age=31536000");
  if (response.status == Refusal::unknown_caller)
    headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

/// Call it while an exception is being handled.
Response problem(Role reader) {
  const auto say = [&](unsigned status, const std::string& text) {
    return json_response({{"error", reader >= Role::operator_ ? text : concealed(text)}}, status);
  };
  try {
    throw;
  } catch (const Refusal& refusal) {
    return say(refusal.status(), refusal.what());
  } catch (const Error& error) {
    if (is_usage_error(error)) return say(400, error.what());
    if (error.code() == engine::Registry::not_found) return say(Refusal::missing, error.what());
    if (error.code() == engine::Registry::conflict) return say(Refusal::conflict, error.what());
    // The state's own message would tell a stranger where it is.
    if (reader == Role::none) return say(503, "The state cannot be reached.");
    const bool may_pass =
        error.kind() == ErrorKind::transient || error.kind() == ErrorKind::cancelled;
    return say(may_pass ? 503 : 422, error.what());
  } catch (const std::exception& fault) {
    log::error(
        fmt::format("A request to the API met a fault in rowcall: {}", typeid(fault).name()));
    return say(500, "The request met a fault in rowcall.");
  }
}

Response verdict_response(const engine::Verdict& verdict) {
  return {verdict.passed ? 200U : 503U, "text/plain; charset=utf-8", verdict.reason + '\n'};
}

Response page(const Request& request, const std::string& path) {
  for (const console::File& file : console::files()) {
    if (file.path != (path == "/" ? "/index.html" : path)) continue;
    const std::pair<std::string, std::string> tag("ETag", file.etag);
    if (request.header("if-none-match") == file.etag) return {.status = 304, .headers = {tag}};
    return {200, std::string(file.content_type), std::string(file.bytes), {tag}};
  }
  throw Refusal(Refusal::missing, "There is no such page.");
}

void check_host(const Request& request, const Options& options) {
  if (options.answers_to(request.header("host"))) return;
  throw Refusal(Refusal::unknown_host,
                "This server does not answer to that name. Add it to the console's 'hosts'.");
}

Response answer_outside_api(const Request& request, Site& site, const Options& options) {
  if (request.method != "GET" && request.method != "HEAD") {
    throw Refusal(Refusal::wrong_method, "Only /api/v1 takes other methods than GET.");
  }
  const std::string path = '/' + join(request.path, "/");
  // Probes come under all kinds of names, and learn nothing.
  if (path == "/healthz") return verdict_response(site.monitor.health());
  if (path == "/readyz") return verdict_response(site.monitor.readiness());
  check_host(request, options);
  if (path != "/metrics") return page(request, path);
  if (!options.public_metrics) admit(request, Role::viewer, site.supervisor.store(), options);
  return {200, "text/plain; version=0.0.4; charset=utf-8", site.monitor.metrics()};
}

Reception receive_call(Request request, Site& site, const Options& options) {
  check_host(request, options);
  Match match = find_route(request);
  Caller caller = admit(request, match.route->role, site.supervisor.store(), options);
  const std::size_t most = caller.role == Role::none ? most_stranger_bytes : most_body_bytes;
  return {most, [&site, &options, most, request = std::move(request), match = std::move(match),
                 caller = std::move(caller)](const std::optional<std::string>& body) {
            try {
              if (!body) {
                throw Refusal(Refusal::too_large,
                              fmt::format("This request may hold at most {}.", size_text(most)));
              }
              const Call call{site,       options,
                              caller,     match.section,
                              match.name, checked_input(request, match.route->pattern, *body)};
              return guarded(match.route->handler(call), options);
            } catch (const std::exception&) {
              return guarded(problem(caller.role), options);
            }
          }};
}

Reception receive(Request request, Site& site, const Options& options) {
  Response response;
  try {
    const std::vector<std::string>& path = request.path;
    if (path.size() > 2 && path[0] == "api" && path[1] == "v1")
      return receive_call(std::move(request), site, options);
    response = answer_outside_api(request, site, options);
  } catch (const std::exception&) {
    response = problem(Role::none);
  }
  return {0, [ready = guarded(std::move(response), options)](const auto& /*body*/) mutable {
            return std::move(ready);
          }};
}

}  // namespace

Server::Server(engine::Supervisor& supervisor, const engine::Monitor& monitor)
    : site_(new Site{supervisor, monitor}) {
  serve();
}

Server::~Server() {
  site_->stopping.request_stop();
  site_->supervisor.request_stop();
}

void Server::reload() {
  try {
    serve();
  } catch (const Error& error) {
    log::error(fmt::format("The console goes on as it was. {}", error.what()));
  }
}

void Server::serve() {
  const Settings console = site_->supervisor.setup()->settings()["console"];
  if (http_ && console["listen"].text != listen_) {
    throw UsageError("The console can move or close only with a restart.");
  }
  if (!console.given) return;
  Options options = Options::read(console);
  std::unique_ptr<HttpServer> fresh = http_ ? nullptr : std::make_unique<HttpServer>(options);
  HttpServer& http = http_ ? *http_ : *fresh;
  options.port = http.port();
  http.serve(options, [&site = *site_, options](Request request) {
    return receive(std::move(request), site, options);
  });
  url_ = options.url();
  if (!fresh) return;
  http_ = std::move(fresh);
  listen_ = console["listen"].text;
  log::info(fmt::format(
      "The console is at {}{}", url_,
      auth::has_admin(site_->supervisor.store())
          ? ""
          : " and has no admin yet. For a link that makes one, run: rowcall user invite"));
}

}  // namespace rowcall::api
