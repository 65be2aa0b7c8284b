#pragma once

#include <string>
#include <string_view>

#include "api/call.hpp"

namespace rowcall::api {

struct Route {
  std::string_view method;
  /// Below `/api/v1`, as in openapi.json.
  std::string_view pattern;
  /// The least role that may call it.
  Role role = Role::admin;
  Response (*handler)(const Call& call) = nullptr;
};

struct Match {
  const Route* route = nullptr;
  std::string section;
  std::string name;
};

/// For a request whose path starts with `/api/v1`. Throws Refusal if there is no such route.
Match find_route(const Request& request);

}  // namespace rowcall::api
