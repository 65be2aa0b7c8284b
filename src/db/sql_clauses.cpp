#include "db/sql_clauses.hpp"

#include <algorithm>

namespace rowcall::db {

const Token& token_at(Tokens tokens, std::size_t index) {
  static const Token nothing;
  return index < tokens.size() ? tokens[index] : nothing;
}

std::string text_of(Tokens tokens) {
  return tokens.empty() ? "" : std::string(text_between(tokens.front(), tokens.back()));
}

Tokens less_closers(Tokens tokens) {
  // A slash ends a block in scripts written for SQL*Plus.
  while (!tokens.empty() && tokens.back().is_any({";", "/"})) {
    tokens = tokens.first(tokens.size() - 1);
  }
  return tokens;
}

bool starts_order(const Token& token, const Token& next) {
  return token.is("order") && next.is("by");
}

bool starts_row_limit(const Token& token, const Token& next) {
  const bool before_count =
      next.kind == Token::Kind::literal || next.kind == Token::Kind::parameter || next.is("(");
  return (token.is_any({"limit", "top", "offset"}) && before_count) ||
         (token.is("fetch") && next.is_any({"first", "next"}));
}

bool starts_locking(const Token& token, const Token& next) {
  return (token.is("for") && next.is_any({"update", "share", "no", "key", "read", "fetch"})) ||
         (token.is("with") && next.is_any({"ur", "cs", "rs", "rr", "nc"})) ||
         (token.is("lock") && next.is("in")) || (token.is("skip") && next.is("locked")) ||
         (token.is("option") && next.is("("));
}

bool starts_tail(const Token& token, const Token& next) {
  return starts_order(token, next) || starts_locking(token, next) ||
         (starts_row_limit(token, next) && !token.is("top"));
}

Tokens::iterator find_clause(Tokens tokens, ClauseTest starts) {
  if (tokens.empty()) return tokens.end();
  // A WITH at the very start names a query, whatever that is called.
  return std::adjacent_find(tokens.begin() + (tokens.front().is("with") ? 1 : 0), tokens.end(),
                            [&](const Token& token, const Token& next) {
                              return token.depth == 0 && starts(token, next);
                            });
}

Tokens::iterator find_outermost(Tokens tokens, std::initializer_list<std::string_view> words) {
  return std::ranges::find_if(
      tokens, [&](const Token& token) { return token.depth == 0 && token.is_any(words); });
}

std::size_t end_of_name(Tokens tokens, std::size_t first) {
  if (!token_at(tokens, first).is_name()) return first;
  std::size_t end = first + 1;
  while (token_at(tokens, end).is(".") && token_at(tokens, end + 1).is_name()) end += 2;
  return end;
}

std::size_t end_of_brackets(Tokens tokens, std::size_t open) {
  std::size_t close = open + 1;
  while (close < tokens.size() && tokens[close].depth > tokens[open].depth) ++close;
  return std::min(close + 1, tokens.size());
}

}  // namespace rowcall::db
