#pragma once

#include <string>
#include <vector>

#include "core/error.hpp"
#include "db/database.hpp"
#include "source/suggestions.hpp"

// For the commands that start from a URL rather than a configuration.

namespace rowcall::cli {

/// The tables with these names, or all that can be read if there are none.
std::vector<db::Table> survey(const std::string& url, std::vector<std::string> names);

using source::likely_watermark;

/// An error about a configuration that the user never saw, less its `file:line`.
UsageError without_place(const Error& error);

}  // namespace rowcall::cli
