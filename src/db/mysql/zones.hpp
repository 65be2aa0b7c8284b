#pragma once

#include <string>

#include "db/mysql/cells.hpp"
#include "db/mysql/link.hpp"

// The server converts every TIMESTAMP to and from the session's zone, in which an hour can occur
// twice. So a statement that gives or takes one runs in UTC. All others run in the server's zone,
// where NOW() and the defaults of DATETIME columns mean what they mean to the application.

namespace rowcall::db::mysql {

/// Whether one of the values is a zoned timestamp.
bool takes_zoned(const Page& parameters);

/// Throws `bad_setup` if `sql`, which is to run in UTC, reads the local clock. `utc_option` is what
/// a URL needs for everything to run in UTC.
void refuse_local_clock(const std::string& sql, std::string_view who, std::string_view utc_option);

/// Throws `bad_setup` if `sql` needs UTC but reads the local clock.
void choose_zone(Link& link, const std::string& sql, const Cells& cells, const Page& parameters,
                 const Deadline& deadline);

/// Throws `bad_setup` if a result has a TIMESTAMP that was not foreseen, as a procedure's may.
void require_utc(const Link& link, const Cells& cells);

}  // namespace rowcall::db::mysql
