#include "http/token_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "http/client.hpp"

namespace rowcall::http {
namespace {

constexpr std::string_view token_server = "The OAuth2 server";

Request token_request(const Settings& oauth2) {
  Request request{.method = "POST",
                  .url = oauth2["token_url"].text,
                  .headers = {{"Content-Type", "application/x-www-form-urlencoded"},
                              {"Accept", "application/json"}},
                  .body = "grant_type=client_credentials"};
  if (!origin_of(request.url))
    oauth2["token_url"].fail("The `token_url` must be a valid http or https URL.");
  const auto add = [&](std::string_view name, std::string_view value) {
    request.body += fmt::format("&{}={}", percent_encoded(name), percent_encoded(value));
  };
  if (oauth2.has("scopes")) add("scope", join(oauth2["scopes"].names(), " "));
  for (const Settings& parameter : oauth2["parameters"].children)
    add(parameter.name, parameter.text);

  const std::string& id = oauth2["client_id"].text;
  const std::string& secret = oauth2["client_secret"].text;
  if (oauth2["credentials_in"].text == "body") {
    add("client_id", id);
    add("client_secret", secret);
  } else {
    request.headers.push_back(
        {"Authorization", "Basic " + base64(percent_encoded(id) + ":" + percent_encoded(secret))});
  }
  return request;
}

/// Only the standard's own codes are shown, since the rest of an answer may repeat the secret.
Error refusal_of(const Response& response) {
  constexpr std::array<std::string_view, 6> codes{"invalid_request",        "invalid_client",
                                                  "invalid_grant",          "unauthorized_client",
                                                  "unsupported_grant_type", "invalid_scope"};
  const std::string code = response.member("error");
  return {ErrorKind::bad_setup,
          fmt::format("{} refused to give a token, with status {}{}. Check the settings under "
                      "`oauth2`.",
                      token_server, response.status,
                      std::ranges::count(codes, code) > 0 ? " and the error " + code : ""),
          response.error->code()};
}

}  // namespace

Setting oauth2_setting() {
  using Kind = Setting::Kind;
  return {
      .name = "oauth2",
      .kind = Kind::group,
      .help = "Gets a bearer token by OAuth2's client credentials grant, and renews it.",
      .fields = {
          {.name = "token_url",
           .kind = Kind::secret,
           .help = "The token endpoint. Errors show only its host and port.",
           .required = true},
          {.name = "client_id", .help = "The client's id.", .required = true},
          {.name = "client_secret",
           .kind = Kind::secret,
           .help = "The client's secret.",
           .required = true},
          {.name = "credentials_in",
           .kind = Kind::choice,
           .help = "Whether the id and the secret go in a Basic header or in the request's body.",
           .fallback = "header",
           .choices = {"header", "body"}},
          {.name = "scopes", .kind = Kind::names, .help = "The scopes to ask for."},
          {.name = "parameters",
           .kind = Kind::map,
           .help = "More fields for the token request, such as `audience` or `resource`.",
           .each = []() -> const Setting& {
             static const Setting value{.kind = Kind::secret, .help = "The field's value."};
             return value;
           }}}};
}

TokenSource::TokenSource(const Settings& oauth2, Options connection)
    : connection_(std::move(connection)), request_(token_request(oauth2)) {}

Secret TokenSource::get(const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  while (!fetched_.wait_for(lock, deadline.stop_token(), deadline.remaining(),
                            [&] { return !fetching_; })) {
    deadline.check(token_server);
  }
  if (now() < grant_.renew_at) return grant_.token;

  fetching_ = true;
  lock.unlock();
  const auto end_fetching = [&] {
    lock.lock();
    fetching_ = false;
    fetched_.notify_all();
  };
  Grant grant;
  try {
    grant = fetch(deadline);
  } catch (...) {
    end_fetching();
    throw;
  }
  end_fetching();
  grant_ = std::move(grant);
  return grant_.token;
}

void TokenSource::discard(const Secret& refused) {
  const std::scoped_lock lock(mutex_);
  if (grant_.token.reveal() == refused.reveal()) grant_ = {};
}

TokenSource::Grant TokenSource::fetch(const Deadline& deadline) const {
  const Time asked_at = now();
  const Response response = Client(connection_).perform(request_, deadline);
  if (response.error) {
    const bool may_pass = response.error->kind() == ErrorKind::transient;
    if (!may_pass && response.status >= 300) throw refusal_of(response);
    // No row is to blame for an answer that is too large.
    throw Error(may_pass ? ErrorKind::transient : ErrorKind::bad_setup, response.error->what(),
                response.error->code())
        .within("Cannot get an OAuth2 token");
  }

  const std::string token = response.member("access_token");
  const std::string type = response.member("token_type");
  if (token.empty() || header_problem({"Authorization", token}) ||
      (!type.empty() && !equal_ignoring_case(type, "bearer"))) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("{} answered with no bearer token. Check `token_url`.", token_server));
  }
  // With no lifetime, a token serves until it is refused.
  const Duration lifetime = parse_duration(response.member("expires_in") + "s").value_or(forever);
  const Duration margin = std::min<Duration>(lifetime / 4, std::chrono::minutes(1));
  return {Secret(token), asked_at + lifetime - margin};
}

}  // namespace rowcall::http
