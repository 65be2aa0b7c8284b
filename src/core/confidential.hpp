#pragma once

#include <string>
#include <string_view>

#include "core/value.hpp"

// An error may have to quote a row, or the words of a database, script or receiver that may quote
// one. Such a part stands between ‹ and ›. The marks travel with the text, through other errors and
// through the state, so the log and a viewer's answers can leave the part out.

namespace rowcall {

/// `text` between the marks. Any marks within it are dropped.
std::string confidential(std::string_view text);
/// A position or a key as `display` shows it. It is marked unless it holds only numbers and times.
std::string confidential(const Tuple& place);

/// `text` without the marks, for what is kept with the row itself.
std::string revealed(std::string_view text);

/// `text` with ‹hidden› for each such part, also for one whose end has been cut off.
std::string concealed(std::string_view text);

}  // namespace rowcall
