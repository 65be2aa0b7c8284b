#include "source/query/exactness.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rowcall::source {
namespace {

/// A column that the poll both sets from the clock or a random number, and gives.
std::optional<std::string> restless_column(const PollStatement& poll) {
  const std::vector<db::Token> tokens = db::lex(poll.sql, poll.syntax());
  const auto set = std::ranges::find_if(tokens, [](const auto& token) { return token.is("set"); });
  if (!poll.columns || set == tokens.end()) return std::nullopt;
  const auto ends_assignment = [&](const db::Token& token) {
    return token.depth < set->depth ||
           (token.depth == set->depth &&
            token.is_any({",", "from", "where", "returning", "output"}));
  };
  for (auto first = set; first != tokens.end() && (first == set || first->is(","));) {
    const auto end = std::find_if(++first, tokens.end(), ends_assignment);
    if (first == end) break;
    const std::string as_column = "SELECT " + std::string(db::text_between(*first, *(end - 1)));
    if (db::steady_columns(as_column, 1, poll.syntax()).empty() &&
        find_column(*poll.columns, first->name())) {
      return first->name();
    }
    first = end;
  }
  return std::nullopt;
}

}  // namespace

void require_exactness(const Settings& query, const PollStatement& poll, const Marker& marker) {
  const auto refuse = [](std::string_view label, std::string_view reason) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("{} cannot be used with an exactly-once sink. {}", label, reason));
  };
  const std::string the_poll = query["poll"].place + ": This poll";
  if (!marker.takes_rows_out()) {
    refuse(the_poll,
           "No statement marks its rows, so every poll would send them all again. Add after_row, "
           "or use a table source.");
  }
  if (const auto column = restless_column(poll)) {
    refuse(the_poll,
           fmt::format("It gives '{}', which it sets anew each time, so after a crash a row that "
                       "was sent could not be told from a new one. Leave that column out of what "
                       "it returns.",
                       *column));
  }
  if (const AfterStatement* statement = marker.user_of_answers()) {
    refuse(statement->label(),
           "It takes a sink's partition, offset or status, which is not known when its rows are "
           "marked after a crash.");
  }
}

}  // namespace rowcall::source
