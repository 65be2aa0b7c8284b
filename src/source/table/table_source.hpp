#pragma once

#include <string>
#include <vector>

#include "source/source.hpp"

namespace rowcall::source {

Kind table_kind();

/// The position in `saved`, exactly, as `start: {after: [...]}` takes it. Empty at the beginning.
std::vector<std::string> position_texts(const state::Progress& saved);

}  // namespace rowcall::source
