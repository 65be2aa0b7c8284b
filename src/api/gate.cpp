#include "api/gate.hpp"

#include <fmt/core.h>

#include "auth/secrets.hpp"
#include "auth/tokens.hpp"
#include "core/text.hpp"

namespace rowcall::api {
namespace {

/// Only what our own proxy appended can be trusted.
std::string address_of(const Request& request, const auth::ConsoleOptions& options) {
  const std::string forwarded = request.header("x-forwarded-for");
  if (!options.behind_proxy || forwarded.empty()) return request.peer;
  return std::string(cut(trim(split(forwarded, ",").back()), 64));
}

bool comes_from_another_site(const Request& request) {
  if (const std::string site = request.header("sec-fetch-site"); !site.empty())
    return site != "same-origin" && site != "none";
  const std::string origin = request.header("origin");
  return !origin.empty() && !origin.ends_with("://" + request.header("host"));
}

Caller identify(const Request& request, state::Store& store, const auth::ConsoleOptions& options) {
  constexpr std::string_view bearer = "bearer ";
  if (const std::string given = request.header("authorization");
      lower_case(given).starts_with(bearer)) {
    const auto token = auth::find_token(store, Secret(given.substr(bearer.size())));
    if (token) return {token->name, token->role};
    throw Refusal(Refusal::unknown_caller, "The token is unknown, revoked or expired.");
  }
  const auto found = request.cookies.find(session_cookie);
  if (found == request.cookies.end()) return {};
  const Secret cookie(found->second);
  const std::optional<auth::User> user = sessions_of(store, options).resume(cookie);
  return user ? Caller{user->name, user->role, cookie} : Caller{};
}

}  // namespace

auth::Sessions sessions_of(state::Store& store, const auth::ConsoleOptions& options) {
  return {store, options.session_idle, options.session_limit};
}

Caller admit(const Request& request, Role needed, state::Store& store,
             const auth::ConsoleOptions& options) {
  const bool changes = request.method != "GET";
  if (changes && comes_from_another_site(request)) {
    throw Refusal(Refusal::forbidden, "Another site's page may not change anything here.");
  }
  Caller caller = identify(request, store, options);
  caller.address = address_of(request, options);
  if (needed == Role::none) return caller;
  if (caller.role == Role::none) {
    throw Refusal(Refusal::unknown_caller, "Log in, or send Authorization: Bearer TOKEN.");
  }
  if (changes && !caller.cookie.empty() &&
      !auth::same_secret(request.header("x-csrf-token"),
                         auth::Sessions::csrf_token(caller.cookie))) {
    throw Refusal(Refusal::forbidden, "The X-CSRF-Token is missing or old. Reload the page.");
  }
  if (caller.role < needed) {
    throw Refusal(Refusal::forbidden, fmt::format("This needs the role {}, and yours is {}.",
                                                  role_name(needed), role_name(caller.role)));
  }
  return caller;
}

}  // namespace rowcall::api
