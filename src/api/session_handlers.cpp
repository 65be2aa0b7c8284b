#include <fmt/core.h>

#include "api/gate.hpp"
#include "api/handlers.hpp"
#include "auth/login.hpp"

namespace rowcall::api {
namespace {

Response session_response(const Call& call, const Caller& caller) {
  const bool is_known = caller.role != Role::none;
  return json_response(
      {{"user", is_known ? Json{{"name", caller.name}, {"role", role_name(caller.role)}} : Json()},
       {"csrf", caller.cookie.empty() ? Json() : Json(auth::Sessions::csrf_token(caller.cookie))},
       {"needs_setup", !auth::has_admin(call.store())},
       {"version", is_known ? ROWCALL_VERSION : ""}});
}

Response with_cookie(Response response, const Call& call, const Secret& cookie) {
  response.headers.emplace_back(
      "Set-Cookie",
      fmt::format("{}={}; Path=/api/v1; HttpOnly; SameSite=Strict{}{}", session_cookie,
                  cookie.reveal(), call.options.is_secure() ? "; Secure" : "",
                  cookie.empty() ? "; Max-Age=0" : ""));
  return response;
}

Response begin_session(const Call& call, const auth::User& user) {
  const Secret cookie = sessions_of(call.store(), call.options).open(user, call.caller.address);
  return with_cookie(session_response(call, {user.name, user.role, cookie}), call, cookie);
}

void require_session(const Call& call) {
  if (call.caller.cookie.empty()) throw UsageError("This is for a login, and not for a token.");
}

}  // namespace

Response get_session(const Call& call) { return session_response(call, call.caller); }

Response log_in(const Call& call) {
  const std::optional<auth::User> user = auth::try_password(
      call.store(), call.text("name"), Secret(call.text("password")), call.caller.address);
  if (!user) throw Refusal(Refusal::unknown_caller, "The name or the password is wrong.");
  return begin_session(call, *user);
}

Response log_out(const Call& call) {
  require_session(call);
  sessions_of(call.store(), call.options).close(call.caller.cookie);
  return with_cookie({}, call, {});
}

Response change_own_password(const Call& call) {
  require_session(call);
  const Caller& caller = call.caller;
  if (!auth::try_password(call.store(), caller.name, Secret(call.text("current")), caller.address))
    throw Refusal(Refusal::forbidden, "The current password is wrong.");
  return begin_session(call, auth::change_user(call.actor(), caller.name, std::nullopt,
                                               Secret(call.text("password"))));
}

Response set_up(const Call& call) {
  return begin_session(
      call, auth::accept_invitation(call.store(), Secret(call.text("code")), call.text("name"),
                                    Secret(call.text("password"))));
}

}  // namespace rowcall::api
