#pragma once

#include <string>
#include <string_view>

// An error may have to quote a row, or the words of a database, script or receiver that may quote
// one. Such a part stands between ‹ and ›. The marks travel with the text, through other errors and
// through the state, so the log and a viewer's answers can leave the part out.

namespace rowcall {

/// `text` between the marks. Any marks within it are dropped.
std::string confidential(std::string_view text);

/// `text` with ‹hidden› for each such part, also for one whose end has been cut off.
std::string concealed(std::string_view text);

}  // namespace rowcall
