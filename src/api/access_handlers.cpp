#include "api/handlers.hpp"
#include "core/time_text.hpp"

namespace rowcall::api {

Response list_users(const Call& call) { return json_response(call.perform("list_users")); }

Response add_user(const Call& call) {
  return json_response(call.perform("add_user", call.input), 201);
}

Response change_user(const Call& call) {
  Json request = call.input;
  request["name"] = call.name;
  return json_response(call.perform("change_user", request));
}

Response remove_user(const Call& call) {
  call.perform("remove_user", {{"name", call.name}});
  return {};
}

Response invite(const Call& call) { return json_response(call.perform("invite", call.input), 201); }

Response list_tokens(const Call& call) { return json_response(call.perform("list_tokens")); }

Response create_token(const Call& call) {
  return json_response(call.perform("create_token", call.input), 201);
}

Response revoke_token(const Call& call) {
  call.perform("revoke_token", {{"name", call.name}});
  return {};
}

Response list_audit(const Call& call) {
  const std::int64_t limit = call.input.value("limit", 100);
  std::vector<auth::AuditEntry> found =
      auth::audit_log(call.store(), call.input.value("after", ""), limit + 1);
  const bool has_more = std::ssize(found) > limit;
  if (has_more) found.pop_back();
  Json entries = Json::array();
  for (const auth::AuditEntry& entry : found) {
    entries.push_back({{"id", entry.id},
                       {"time", time_text(entry.time)},
                       {"actor", entry.actor},
                       {"action", entry.deed.action},
                       {"subject", entry.deed.subject},
                       {"detail", entry.deed.detail}});
  }
  return json_response({{"entries", entries}, {"next", has_more ? Json(found.back().id) : Json()}});
}

}  // namespace rowcall::api
