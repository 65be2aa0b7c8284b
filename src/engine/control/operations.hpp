#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/control/supervisor.hpp"

namespace rowcall::engine {

using Json = nlohmann::ordered_json;

/// Does what a command asks, in this process or for another. A request has an `operation` and, for
/// all but `status` and `poll`, a `source`:
///
/// | Request                     | Answer                                                      |
/// |-----------------------------|-------------------------------------------------------------|
/// | status {brief}              | {running, instances, sources}, as `rowcall status --json`   |
/// | poll                        | {sources: [{name, summary, parked, error, usage, held_by}]} |
/// | switch {on}, position {set} | The source's status                                         |
/// | list_letters {after}        | {letters: [JSON texts], last}; a page, empty at the end     |
/// | retry_letters {numbers}     | {tried, parked, error}; with no numbers, all                |
/// | drop_letters {numbers}      | {dropped}                                                   |
///
/// What changes a source is done by the instance that has it. Throws Error.
Json perform(Supervisor& supervisor, const Json& request);

/// That instance's part. For `poll` it gives the source's own entry.
Json perform_here(Supervisor& supervisor, Post& post, const Json& request);

/// JSON on one line, with any bytes that are not UTF-8 replaced.
std::string line_of(const Json& json);

}  // namespace rowcall::engine
