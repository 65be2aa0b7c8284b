#include "db/sql_edits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "db/sql_clauses.hpp"
#include "db/sql_shape.hpp"

namespace rowcall::db {
namespace {

/// `sql` with `text` in place of `part`, which is a view of it.
std::string replaced(std::string_view sql, std::string_view part, std::string_view text) {
  return std::string(sql).replace(part.data() - sql.data(), part.size(), text);
}

std::string inserted_after(std::string_view sql, const Token& token, std::string_view text) {
  return replaced(sql, token.text, fmt::format("{} {}", token.text, text));
}

std::size_t outermost(Tokens tokens, std::initializer_list<std::string_view> keywords) {
  return find_outermost(tokens, keywords) - tokens.begin();
}

bool combines_selects(Tokens tokens) {
  return outermost(tokens, {"union", "except", "intersect", "minus"}) < tokens.size();
}

/// Lowers a limit that is a plain number. Wrapping the SELECT instead would lose its order.
std::string with_lower_limit(std::string_view select, Tokens limit, std::size_t rows) {
  const std::size_t place = limit[0].is("fetch") || limit[1].is("(") ? 2 : 1;
  const Token& count = token_at(limit, place);
  const auto own = parse_number<std::size_t>(count.text);
  const bool is_plain = !limit[0].is("offset") && !token_at(limit, place + 1).is(",") &&
                        (!limit[1].is("(") || token_at(limit, place + 1).is(")")) &&
                        outermost(limit, {"percent", "ties"}) == limit.size();
  return own && is_plain && *own > rows ? replaced(select, count.text, std::to_string(rows))
                                        : std::string(select);
}

}  // namespace

std::string with_limit(std::string_view select, std::size_t rows, const Grammar& grammar) {
  if (grammar.syntax == Syntax::common && grammar.limit == Grammar::Limit::limit)
    return fmt::format("{}\nLIMIT {}", select, rows);
  const std::vector<Token> all = lex(select, grammar.syntax);
  const Tokens tokens = less_closers(all);
  const bool top = grammar.limit == Grammar::Limit::top;
  // TOP would limit only the first of them.
  if (tokens.empty() || (top && combines_selects(tokens))) return std::string(select);
  if (const auto limit = find_clause(tokens, starts_row_limit); limit != tokens.end())
    return with_lower_limit(select, {limit, tokens.end()}, rows);
  if (top) {
    std::size_t head = outermost(tokens, {"select"});
    if (head == tokens.size()) return std::string(select);
    if (token_at(tokens, head + 1).is_any({"distinct", "all"})) ++head;
    return inserted_after(select, tokens[head], fmt::format("TOP ({})", rows));
  }
  const auto locking = find_clause(tokens, starts_locking);
  if (locking == tokens.begin() || (locking != tokens.end() && grammar.syntax == Syntax::oracle))
    return std::string(select);
  return inserted_after(select, *(locking - 1),
                        grammar.limit == Grammar::Limit::limit
                            ? fmt::format("LIMIT {}", rows)
                            : fmt::format("FETCH FIRST {} ROWS ONLY", rows));
}

std::optional<std::string> with_row_lock(std::string_view select, const Grammar& grammar) {
  const std::vector<Token> all = lex(select, grammar.syntax);
  const Tokens tokens = less_closers(all);
  const SqlShape shape = SqlShape::of(select, grammar.syntax);
  const std::size_t table = outermost(tokens, {"from"}) + 1;
  std::size_t end = end_of_name(tokens, table);
  if (grammar.row_lock.empty() || end == table || !tokens.front().is("select") || shape.joins ||
      shape.aggregates || combines_selects(tokens) ||
      find_clause(tokens, starts_locking) != tokens.end()) {
    return std::nullopt;
  }
  if (grammar.syntax != Syntax::transact)
    return inserted_after(select, tokens.back(), grammar.row_lock);

  const auto ends_table = [&] { return token_at(tokens, end).is_any({"", "where", "order"}); };
  if (token_at(tokens, end).is("as")) ++end;
  if (!ends_table() && token_at(tokens, end).is_name() && !token_at(tokens, end).is("with")) ++end;
  if (token_at(tokens, end).is("with") && token_at(tokens, end + 1).is("("))
    return inserted_after(select, tokens[end + 1], fmt::format("{},", grammar.row_lock));
  if (!ends_table()) return std::nullopt;
  return inserted_after(select, tokens[end - 1], fmt::format("WITH ({})", grammar.row_lock));
}

Nestable nestable(std::string_view select, Syntax syntax) {
  const std::vector<Token> all = lex(select, syntax);
  const Tokens tokens = all;
  const std::size_t head = outermost(tokens, {"select"});
  const bool hoists = syntax == Syntax::transact || syntax == Syntax::standard;
  if (!hoists || head == tokens.size() || !tokens.front().is("with"))
    return {.select = std::string(select)};
  return {text_of(tokens.first(head)) + '\n', text_of(tokens.subspan(head))};
}

std::string returning_cursor(std::string_view sql) {
  const std::vector<Token> all = lex(sql, Syntax::oracle);
  Tokens tokens = less_closers(all);
  if (tokens.size() > 2 && tokens.front().is("{")) tokens = tokens.subspan(1, tokens.size() - 2);
  if (token_at(tokens, 0).is_any({"call", "exec", "execute"})) tokens = tokens.subspan(1);
  std::string body;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (i > 0) body.append(tokens[i - 1].text.end(), token.text.begin());
    // `{? = call f(...)}` assigns a function's result.
    const bool assigns = token_at(tokens, 1).is("=") && token_at(tokens, 2).is("call");
    if (assigns && (i == 1 || i == 2)) {
      body += i == 1 ? ":=" : "";
    } else {
      body += token.kind == Token::Kind::parameter ? "rowcall_cursor" : token.text;
    }
  }
  return fmt::format(
      "DECLARE rowcall_cursor SYS_REFCURSOR; BEGIN {}; IF rowcall_cursor%ISOPEN THEN "
      "DBMS_SQL.RETURN_RESULT(rowcall_cursor); END IF; END;",
      body);
}

}  // namespace rowcall::db
