#include "db/sql_terms.hpp"

#include <algorithm>
#include <numeric>

#include "db/sql_clauses.hpp"

namespace rowcall::db {
namespace {

std::vector<Tokens> split_outermost(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> parts;
  for (auto end = find_outermost(tokens, {separator}); end != tokens.end();
       end = find_outermost(tokens, {separator})) {
    parts.emplace_back(tokens.begin(), end);
    tokens = {end + 1, tokens.end()};
  }
  parts.push_back(tokens);
  return parts;
}

bool is_parameter(const Token& token) { return token.kind == Token::Kind::parameter; }

/// `?`, `(?)` or `?::type`.
bool is_lone_parameter(Tokens tokens) {
  if (tokens.size() == 3 && tokens[0].is("(")) return is_parameter(tokens[1]);
  return is_parameter(token_at(tokens, 0)) &&
         (tokens.size() == 1 || (tokens.size() == 3 && tokens[1].is("::")));
}

bool is_lone_name(Tokens tokens) {
  return !tokens.empty() && end_of_name(tokens, 0) == tokens.size();
}

bool is_volatile(const Token& token, const Token& next) {
  if (token.is_any({"current_timestamp", "current_time", "current_date", "localtimestamp",
                    "localtime", "sysdate", "systimestamp", "'now'"})) {
    return true;
  }
  if (token.is("current")) return next.is_any({"timestamp", "time", "date"});
  return next.is("(") && token.is_any({"now",
                                       "clock_timestamp",
                                       "statement_timestamp",
                                       "transaction_timestamp",
                                       "timeofday",
                                       "age",
                                       "getdate",
                                       "getutcdate",
                                       "sysdatetime",
                                       "sysutcdatetime",
                                       "sysdatetimeoffset",
                                       "utc_timestamp",
                                       "random",
                                       "rand",
                                       "randomblob",
                                       "gen_random_uuid",
                                       "uuid_generate_v4",
                                       "uuid",
                                       "newid",
                                       "sys_guid"});
}

}  // namespace

std::vector<Pin> pins_of(std::string_view sql, Syntax syntax) {
  const std::vector<Token> all = lex(sql, syntax);
  const Tokens tokens = less_closers(all);
  const auto where = find_outermost(tokens, {"where"});
  if (where == tokens.end() || !tokens.front().is_any({"update", "delete"}) ||
      where < tokens.begin() + 2)
    return {};
  const Tokens head{tokens.begin() + 2, where};
  Tokens condition{where + 1, tokens.end()};
  condition = {condition.begin(), find_outermost(condition, {"returning"})};
  if (find_outermost(head, {"from", "using", "join"}) != head.end() ||
      find_outermost(condition, {"or", "xor", "case"}) != condition.end()) {
    return {};
  }
  std::vector<Pin> pins;
  for (const Tokens term : split_outermost(condition, "and")) {
    const auto sign = find_outermost(term, {"=", "==", "in"});
    if (sign == term.end()) continue;
    Tokens name{term.begin(), sign};
    Tokens value{sign + 1, term.end()};
    if (is_lone_parameter(name)) std::swap(name, value);
    if (!is_lone_name(name) || !is_lone_parameter(value)) continue;
    const auto earlier = std::count_if(tokens.data(), value.data(), is_parameter);
    pins.push_back({name.back().name(), static_cast<std::size_t>(earlier)});
  }
  return pins;
}

std::vector<std::size_t> steady_columns(std::string_view select, std::size_t width, Syntax syntax) {
  const std::vector<Token> all = lex(select, syntax);
  Tokens list = all;
  const auto start = find_outermost(list, {"select", "returning"});
  list = {start == list.end() ? start : start + 1, list.end()};
  const std::vector<Tokens> items =
      split_outermost({list.begin(), find_outermost(list, {"from"})}, ",");
  const auto is_star = [](Tokens item) { return !item.empty() && item.back().is("*"); };

  std::vector<std::size_t> steady(width);
  std::iota(steady.begin(), steady.end(), 0);
  for (auto item = items.begin(); item != items.end(); ++item) {
    if (std::ranges::adjacent_find(*item, is_volatile) == item->end() &&
        (item->empty() || !is_volatile(item->back(), {})))
      continue;
    // A star stands for any number of columns, so count from the side that has none.
    if (std::none_of(items.begin(), item, is_star)) {
      std::erase(steady, static_cast<std::size_t>(item - items.begin()));
    } else if (std::none_of(item, items.end(), is_star)) {
      std::erase(steady, width - static_cast<std::size_t>(items.end() - item));
    }
  }
  return steady;
}

}  // namespace rowcall::db
