#include "db/mysql/zones.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "db/mysql/event_sql.hpp"
#include "db/sql_lexer.hpp"

namespace rowcall::db::mysql {

bool takes_zoned(const Page& parameters) {
  for (std::size_t row = 0; row < parameters.size(); ++row) {
    for (std::size_t column = 0; column < parameters.width(); ++column) {
      if (parameters.at(row, column).type == Type::zoned_timestamp) return true;
    }
  }
  return false;
}

void refuse_local_clock(const std::string& sql, std::string_view who, std::string_view utc_option) {
  const std::vector<Token> tokens = lex(sql, Syntax::mysql);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool is_called = i + 1 < tokens.size() && tokens[i + 1].is("(");
    if (!(is_called && tokens[i].is_any({"now", "sysdate", "curdate", "curtime"})) &&
        !tokens[i].is_any(
            {"current_timestamp", "current_date", "current_time", "localtime", "localtimestamp"})) {
      continue;
    }
    const std::string_view rest(tokens[i].text.begin(), std::string_view(sql).end());
    if (rest.starts_with(now_in_any_zone)) continue;
    throw Error(
        ErrorKind::bad_setup,
        fmt::format("{} is not in UTC, but a statement that gives or takes a TIMESTAMP runs in "
                    "UTC, which would change what its {} means. Write UTC_TIMESTAMP() beside a "
                    "TIMESTAMP and CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', @@global.time_zone) "
                    "beside a local time, or add {} to the URL's parameters.",
                    who, tokens[i].text, utc_option));
  }
}

void choose_zone(Link& link, const std::string& sql, const Cells& cells, const Page& parameters,
                 const Deadline& deadline) {
  if (link.server_in_utc()) return;
  const bool needs_utc = cells.has_zoned() || takes_zoned(parameters);
  if (needs_utc) refuse_local_clock(sql, link.target().who, "time_zone=utc");
  link.use_utc(needs_utc, deadline);
}

void require_utc(const Link& link, const Cells& cells) {
  if (link.is_in_utc() || !cells.has_zoned()) return;
  throw Error(ErrorKind::bad_setup,
              fmt::format("{} gave a TIMESTAMP in its own zone, which is not UTC. Give a DATETIME "
                          "instead, or add time_zone=utc to the URL's parameters.",
                          link.target().who));
}

}  // namespace rowcall::db::mysql
