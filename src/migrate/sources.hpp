#pragma once

#include <optional>

#include "config/json_form.hpp"
#include "migrate/tables.hpp"
#include "migrate/transforms.hpp"

namespace rowcall::migrate {

/// The `sources` that read what a connector did, from the database `database` into the sink
/// `kafka`.
config::Json sources_of(Connector& connector, const std::string& name,
                        const std::optional<Offsets>& offsets, Remarks& remarks);

}  // namespace rowcall::migrate
