#pragma once

#include <string>
#include <string_view>

#include "core/error.hpp"

namespace rowcall::db::mysql {

/// The codes of errors that callers tell apart. A code is the server's number, since most
/// SQLSTATEs are just HY000; a conflict has `conflict_code`.
inline constexpr std::string_view lock_timeout = "1205";
inline constexpr std::string_view write_while_read_only = "1792";

/// Sorts an error of the server or of its client library.
Error sorted_error(unsigned number, std::string_view sqlstate, const std::string& message);

/// Whether the connection is of no more use after an error with these codes.
bool ends_connection(unsigned number, std::string_view sqlstate);

/// Throws `bad_setup` if this row of SHOW WARNINGS tells of a value that the server cut short.
void refuse_cut_value(std::string_view number, std::string_view warning, std::string_view who);

/// Whether the server refuses all writes. Its name may by now lead to a new primary, so the
/// connection is not to be kept.
bool says_read_only(unsigned number);

}  // namespace rowcall::db::mysql
