#include "api/operations.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <pwd.h>
#include <unistd.h>

#include "auth/tokens.hpp"
#include "auth/users.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "telemetry/log.hpp"

namespace rowcall::api {
namespace {

using engine::Json;

Json user_json(const auth::User& user) {
  return {
      {"name", user.name}, {"role", role_name(user.role)}, {"created", time_text(user.created)}};
}

Json token_json(const auth::Token& token) {
  return {{"name", token.name},
          {"role", role_name(token.role)},
          {"created", time_text(token.created)},
          {"created_by", token.created_by},
          {"expires", token.expires ? Json(time_text(*token.expires)) : Json()}};
}

Duration lifetime_of(const Json& request) {
  const std::optional<Duration> lifetime = parse_duration(request.value("expires_in", "forever"));
  if (lifetime && *lifetime > Duration::zero()) return *lifetime;
  throw UsageError("A token's lifetime must be a duration such as 12h or 90d.");
}

/// Empty if the operation is not about access.
std::optional<Json> perform_access(const auth::Actor& actor, const Json& request) {
  const std::string operation = request.at("operation");
  const std::string name = request.value("name", "");
  std::optional<auth::Role> role;
  if (request.contains("role")) role = auth::role_named(request.at("role").get<std::string>());
  std::optional<Secret> password;
  if (request.contains("password")) password.emplace(request.at("password").get<std::string>());

  Json result = Json::object();
  if (operation == "list_users") {
    Json& users = result["users"] = Json::array();
    for (const auth::User& user : auth::all_users(actor.store)) users.push_back(user_json(user));
  } else if (operation == "add_user") {
    result = user_json(auth::add_user(actor, name, role.value(), password.value()));
  } else if (operation == "change_user") {
    result = user_json(auth::change_user(actor, name, role, password));
  } else if (operation == "remove_user") {
    auth::remove_user(actor, name);
  } else if (operation == "invite") {
    const auth::Invitation made = auth::invite(actor, role.value());
    result = {
        {"code", made.code.reveal()}, {"path", made.path()}, {"expires", time_text(made.expires)}};
  } else if (operation == "list_tokens") {
    Json& tokens = result["tokens"] = Json::array();
    for (const auth::Token& token : auth::all_tokens(actor.store))
      tokens.push_back(token_json(token));
  } else if (operation == "create_token") {
    const Secret token = auth::create_token(actor, name, role.value(), lifetime_of(request));
    result = {{"name", name}, {"token", token.reveal()}};
  } else if (operation == "revoke_token") {
    auth::revoke_token(actor, name);
  } else {
    return std::nullopt;
  }
  return result;
}

std::string letters_text(const Json& count, const Json& numbers) {
  return counted(count, "dead letter") +
         (numbers.empty() ? "" : ": " + std::string(cut(numbers.dump(), 1000)));
}

/// Empty for what only reads, and for a poll, which the source's own history records.
std::optional<auth::Deed> deed_of(const Json& request, const Json& result, const std::string& was) {
  const std::string operation = request.at("operation");
  const std::string source = request.value("source", "");
  if (operation == "switch") return {{"source.switch", source, request.at("on") ? "on" : "off"}};
  if (operation == "retry_letters")
    return {
        {"dead_letters.retry", source, letters_text(result.at("tried"), request.at("numbers"))}};
  if (operation == "drop_letters")
    return {
        {"dead_letters.drop", source, letters_text(result.at("dropped"), request.at("numbers"))}};
  if (!request.contains("set")) return std::nullopt;
  const Json& place = result.at("read_up_to");
  return {{"source.position", source,
           fmt::format("from {} to {}", was,
                       place.is_null() ? "the beginning" : place.get<std::string>())}};
}

}  // namespace

Json perform(engine::Supervisor& supervisor, const Json& request) {
  const auth::Actor actor{supervisor.store(), request.value("actor", "")};
  if (std::optional<Json> result = perform_access(actor, request)) return std::move(*result);

  const std::string was =
      request.contains("set")
          ? actor.store.summary(request.at("source")).read_up_to.value_or("the beginning")
          : "";
  Json result = engine::perform(supervisor, request);
  if (const std::optional<auth::Deed> deed = deed_of(request, result, was))
    audit_done(actor, *deed);
  return result;
}

std::string command_line_actor() {
  static const std::string actor = [] {
    const passwd* login = ::getpwuid(::getuid());
    return fmt::format("command line ({})",
                       login != nullptr ? login->pw_name : std::to_string(::getuid()));
  }();
  return actor;
}

void audit_done(const auth::Actor& actor, const auth::Deed& deed) {
  try {
    actor.commit(deed);
  } catch (const Error& error) {
    log::error(fmt::format("The audit log lacks {} of '{}' by {}. {}", deed.action, deed.subject,
                           actor.name, error.what()));
  }
}

}  // namespace rowcall::api
