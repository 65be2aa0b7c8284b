#pragma once

#include "config/json_form.hpp"
#include "migrate/connector.hpp"
#include "migrate/remarks.hpp"
#include "migrate/transforms.hpp"

// The parts of a connector that all of its tables share, as `config::typed_json` would give them.

namespace rowcall::migrate {

config::Json database_of(Connector& connector, Remarks& remarks);
/// The `kafka` group of its sink, less the topic.
config::Json kafka_of(Connector& connector, Remarks& remarks);
/// The `message` group of its sources, less the topic.
config::Json message_of(Connector& connector, const Transforms& transforms, Remarks& remarks);

/// A value with the references of Kafka's config providers turned into rowcall's variables.
std::string with_our_variables(std::string_view value, Remarks& remarks);

}  // namespace rowcall::migrate
