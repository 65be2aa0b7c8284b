#pragma once

#include "generate/service.hpp"

namespace rowcall::generate {

/// Adds a file for each source whose messages have a schema, or an omission that says why not.
void add_schemas(Service& service, const engine::Setup& setup, state::Store& store,
                 const Deadline& deadline);

}  // namespace rowcall::generate
