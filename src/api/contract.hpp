#pragma once

#include <string>
#include <string_view>

#include "api/http.hpp"
#include "engine/control/operations.hpp"

namespace rowcall::api {

using engine::Json;

std::string_view openapi_text();

/// A request's query parameters and the members of its body as one object, checked against what
/// the OpenAPI document says of the operation at `pattern`. What it does not name is refused, since
/// a misspelt `dry_run` must not pass for a missing one. Throws UsageError or Refusal.
Json checked_input(const Request& request, std::string_view pattern, const std::string& body);

}  // namespace rowcall::api
