#pragma once

#include <functional>
#include <string>

#include "cli/signals.hpp"
#include "state/store.hpp"

namespace rowcall::cli {

/// Runs a configuration of one source that prints, with a state that is thrown away, until a signal
/// comes, the reader of standard output leaves, or `tick` returns false. `tick` is called several
/// times a second once the source has started. Throws Error if the source pauses.
/// A configuration with a `console` needs `on_console`, which is called before the first tick.
void follow(
    const Signals& signals, const std::string& yaml, const std::function<bool()>& tick,
    const std::function<void(state::Store& store, const std::string& url)>& on_console = {});

}  // namespace rowcall::cli
