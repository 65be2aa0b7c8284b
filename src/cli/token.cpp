#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/control.hpp"
#include "cli/terminal.hpp"

namespace rowcall::cli {

Exit create_token(const Arguments& arguments) {
  engine::Json request{{"name", arguments.name}, {"role", arguments.role}};
  if (!arguments.expires.empty()) request["expires_in"] = arguments.expires;
  print(Control(arguments.config, {}).call("create_token", request).value("token", ""));
  return Exit::success;
}

Exit list_tokens(const Arguments& arguments) {
  const engine::Json tokens = Control(arguments.config, {}).call("list_tokens").at("tokens");
  if (arguments.json) {
    print(tokens.dump());
    return Exit::success;
  }
  if (tokens.empty()) say("There are no tokens.");
  for (const engine::Json& token : tokens) {
    const engine::Json& expires = token.at("expires");
    print(fmt::format(
        "{:<10}{}{}", token.value("role", ""), printable(token.value("name", "")),
        expires.is_null() ? "" : fmt::format("  until {:.19}Z", expires.get<std::string>())));
  }
  return Exit::success;
}

Exit revoke_token(const Arguments& arguments) {
  Control(arguments.config, {}).call("revoke_token", {{"name", arguments.name}});
  say(fmt::format("Revoked {}.", arguments.name));
  return Exit::success;
}

}  // namespace rowcall::cli
