#include "api/routes.hpp"

#include <array>
#include <span>

#include "api/handlers.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"

namespace rowcall::api {
namespace {

Response get_openapi(const Call& /*call*/) {
  return {200, "application/json", std::string(openapi_text())};
}

std::span<const Route> routes() {
  using enum Role;
  static constexpr auto table = std::to_array<Route>({
      {"GET", "/openapi.json", none, get_openapi},
      {"GET", "/session", none, get_session},
      {"POST", "/session", none, log_in},
      {"DELETE", "/session", viewer, log_out},
      {"PUT", "/session/password", viewer, change_own_password},
      {"POST", "/setup", none, set_up},

      {"GET", "/users", admin, list_users},
      {"POST", "/users", admin, add_user},
      {"PATCH", "/users/{name}", admin, change_user},
      {"DELETE", "/users/{name}", admin, remove_user},
      {"POST", "/invitations", admin, invite},
      {"GET", "/tokens", admin, list_tokens},
      {"POST", "/tokens", admin, create_token},
      {"DELETE", "/tokens/{name}", admin, revoke_token},
      {"GET", "/audit", admin, list_audit},

      {"GET", "/sources", viewer, list_sources},
      {"GET", "/sources/{name}", viewer, get_source},
      {"GET", "/sources/{name}/polls", viewer, list_polls},
      {"POST", "/sources/{name}/poll", operator_, poll_source},
      {"POST", "/sources/{name}/switch", operator_, switch_source},
      {"POST", "/sources/{name}/position", admin, move_position},
      {"GET", "/sources/{name}/dead-letters", viewer, list_dead_letters},
      {"POST", "/sources/{name}/dead-letters/retry", operator_, retry_dead_letters},
      {"POST", "/sources/{name}/dead-letters/drop", admin, drop_dead_letters},
      {"POST", "/sources/{name}/test", operator_, test_source},
      {"POST", "/sources/{name}/preview", operator_, preview_source},
      {"GET", "/sources/{name}/schema", operator_, get_schema},
      {"GET", "/sources/{name}/triggers", operator_, get_triggers},
      {"POST", "/databases/{name}/test", operator_, test_database},
      {"POST", "/sinks/{name}/test", operator_, test_sink},

      {"GET", "/declarations", viewer, get_declarations},
      {"GET", "/settings/{section}", operator_, list_entries},
      {"GET", "/settings/{section}/{name}", operator_, get_entry},
      {"PUT", "/settings/{section}/{name}", admin, put_entry},
      {"DELETE", "/settings/{section}/{name}", admin, remove_entry},
      {"GET", "/export", admin, export_settings},
      {"GET", "/service", admin, download_service},
      {"GET", "/cron", viewer, next_runs},

      {"POST", "/drafts/databases/{name}/test", admin, test_database},
      {"POST", "/drafts/databases/{name}/tables", admin, list_tables},
      {"POST", "/drafts/databases/{name}/table", admin, describe_table},
      {"POST", "/drafts/databases/{name}/columns", admin, describe_query},
      {"POST", "/drafts/sinks/{name}/test", admin, test_sink},
      {"POST", "/drafts/sources/{name}/test", admin, test_source},
      {"POST", "/drafts/sources/{name}/preview", admin, preview_source},
      {"POST", "/drafts/sources/{name}/triggers", admin, get_triggers},
  });
  return table;
}

std::optional<Match> match(const Route& route, std::span<const std::string> path) {
  const std::vector<std::string_view> parts = split(route.pattern.substr(1), "/");
  if (parts.size() != path.size()) return std::nullopt;
  Match found{&route};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string& given = path[i];
    if (parts[i] == "{name}" && !given.empty() && given.size() <= 400 && is_utf8(given)) {
      found.name = given;
    } else if (parts[i] == "{section}" &&
               (given == "databases" || given == "sinks" || given == "sources")) {
      found.section = given;
    } else if (parts[i] != given || parts[i].starts_with('{')) {
      return std::nullopt;
    }
  }
  return found;
}

}  // namespace

Match find_route(const Request& request) {
  std::vector<std::string> methods;
  for (const Route& route : routes()) {
    const std::optional<Match> found = match(route, std::span(request.path).subspan(2));
    if (found && route.method == request.method) return *found;
    if (found) methods.emplace_back(route.method);
  }
  if (methods.empty()) {
    throw Refusal(Refusal::missing, "There is no such route. /api/v1/openapi.json lists them.");
  }
  throw Refusal(Refusal::wrong_method, "This route takes only " + join(methods, ", ") + ".");
}

}  // namespace rowcall::api
