#include "db/sql_shape.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/sql_clauses.hpp"

namespace rowcall::db {
namespace {

std::string limiter_at(const Token& token, const Token& next) {
  if (token.is("fetch")
          ? starts_row_limit(token, next)
          : (token.is("skip") && next.is("locked")) || (token.is("distinct") && next.is("on"))) {
    return std::string(text_between(token, next));
  }
  const bool limits =
      starts_row_limit(token, next) || token.is_any({"rownum", "readpast", "tablesample"});
  return limits ? std::string(token.text) : "";
}

std::string dotted_name_at(Tokens tokens, std::size_t first) {
  if (token_at(tokens, first).is("top") && token_at(tokens, first + 1).is("("))
    first = end_of_brackets(tokens, first + 1);
  while (token_at(tokens, first).is_any({"from", "into", "only"})) ++first;
  const std::size_t end = end_of_name(tokens, first);
  return end == first ? "" : text_of(tokens.subspan(first, end - first));
}

/// Notes what the words at `index` say about locks.
void read_locking(Tokens tokens, std::size_t index, Syntax syntax, SqlShape& shape) {
  const Token& token = tokens[index];
  const Token& before = token_at(tokens, index - 1);
  const bool isolates = syntax == Syntax::standard && before.is("with") && index > 1;
  if (syntax == Syntax::transact) {
    shape.locks_rows |= token.is_any({"updlock", "xlock", "output"});
    shape.reads_uncommitted |= token.is_any({"nolock", "readuncommitted"});
  } else if (syntax == Syntax::standard) {
    // Under cursor stability, FOR UPDATE holds a row only until the next is fetched.
    shape.locks_rows |= isolates && token.is_any({"rs", "rr"});
    shape.reads_uncommitted |= isolates && token.is_any({"ur", "nc"});
  } else {
    shape.locks_rows |=
        token.is("returning") || (token.is("update") && before.is_any({"for", "key"}));
  }
}

std::string before_clause(std::string_view sql, ClauseTest starts, Syntax syntax) {
  const std::vector<Token> all = lex(sql, syntax);
  const Tokens tokens = less_closers(all);
  return text_of({tokens.begin(), find_clause(tokens, starts)});
}

void read_clauses(Tokens tokens, SqlShape& shape) {
  std::string clause;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token& next = token_at(tokens, i + 1);
    if (token.depth == 0) {
      const bool after_is = token_at(tokens, i - 1).is_any({"is", "not"});
      const bool in_comparison = token.is("from") && token_at(tokens, i - 1).is("distinct");
      if (starts_tail(token, next) || token.is_any({"where", "having", "returning", "select"}) ||
          (token.is("from") && !in_comparison) || (token.is("group") && next.is("by"))) {
        clause = lower_case(token.text);
      }
      shape.is_limited |= starts_row_limit(token, next);
      shape.joins |= token.is_any({"join", "union"}) || (token.is(",") && clause == "from");
      shape.aggregates |= (token.is("distinct") && !after_is) || clause == "group";
    }
    if (clause == "where" || clause == "having") {
      shape.filter +=
          token.kind == Token::Kind::word ? lower_case(token.text) : std::string(token.text);
      shape.filter += ' ';
    }
  }
}

}  // namespace

SqlShape SqlShape::of(std::string_view sql, Syntax syntax) {
  const std::vector<Token> all = lex(sql, syntax);
  const Tokens tokens = less_closers(all);
  SqlShape shape;
  if (tokens.empty()) return shape;
  bool writes = false;
  int table_depth = INT_MAX;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token& next = token_at(tokens, i + 1);
    const bool in_locking_clause = token_at(tokens, i - 1).is_any({"for", "key", "keep"});
    const bool changes = (token.is("update") && !in_locking_clause && next.is_name()) ||
                         (token.is("delete") && next.is_name()) ||
                         (token.is("merge") && (next.is("into") || i == 0));
    if (!writes && (changes || (token.is("insert") && (next.is_any({"into", "or"}) || i == 0)))) {
      writes = true;
      shape.table = dotted_name_at(tokens, next.is("or") ? i + 3 : i + 1);
    }
    if (!writes && token.is("from") && next.is_name() && token.depth < table_depth) {
      table_depth = token.depth;
      shape.table = dotted_name_at(tokens, i);
    }
    shape.changes_rows |= changes;
    read_locking(tokens, i, syntax, shape);
    shape.controls_transaction |= token.is_any({"commit", "rollback"}) &&
                                  next.is_any({"", ";", "work", "tran", "transaction"});
    if (const std::string limiter = limiter_at(token, next); !limiter.empty()) {
      shape.limiter = limiter;
      if (token.depth == 0) shape.outer_limiter = limiter;
    }
  }
  read_clauses(tokens, shape);
  const Token& first = tokens.front();
  shape.is_procedural =
      first.is_any({"call", "do", "exec", "execute", "{"}) || is_bare_block(sql, syntax);
  shape.has_plain_count =
      first.is_any({"update", "delete", "insert", "merge"}) && !shape.is_procedural;
  shape.controls_transaction |= first.is_any({"begin", "start", "end"}) && !shape.is_procedural;
  shape.is_select =
      first.is_any({"select", "with", "values", "table", "("}) && !writes && !shape.is_procedural;
  return shape;
}

void SqlShape::require_committed_reads() const {
  if (!reads_uncommitted) return;
  throw UsageError(
      "With NOLOCK or WITH UR this would give rows that may yet be rolled back, and could miss "
      "others. Leave that out.");
}

bool SqlShape::takes_same_rows(const SqlShape& other) const {
  return !joins && !other.joins && equal_ignoring_case(table, other.table) &&
         filter == other.filter;
}

std::string without_limit(std::string_view select, Syntax syntax) {
  std::string rest = before_clause(select, starts_tail, syntax);
  const std::vector<Token> all = lex(rest, syntax);
  const Tokens tokens = all;
  const std::size_t top = find_clause(tokens, starts_row_limit) - tokens.begin();
  if (top == tokens.size()) return rest;
  std::size_t end = tokens[top + 1].is("(") ? end_of_brackets(tokens, top + 1) : top + 2;
  while (token_at(tokens, end).is_any({"percent", "with", "ties"})) ++end;
  return text_of(tokens.first(top)) + ' ' + text_of(tokens.subspan(end));
}

std::vector<std::string> tables_named(std::string_view select, Syntax syntax) {
  const std::vector<Token> all = lex(select, syntax);
  const Tokens tokens = all;
  std::vector<std::string> names;
  // For each open bracket, whether a FROM clause is under way in it.
  std::vector<bool> in_from{false};
  bool table_is_next = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool may_be_table = std::exchange(table_is_next, false);
    if (token.is("(")) {
      in_from.push_back(may_be_table);
      table_is_next = may_be_table;
    } else if (token.is(")") && in_from.size() > 1) {
      in_from.pop_back();
    } else if (token.is_any({"from", "join", "straight_join"})) {
      in_from.back() = table_is_next = true;
    } else if (token.is(",") || (may_be_table && token.is("only") && syntax != Syntax::mysql)) {
      table_is_next = in_from.back();
    } else if (may_be_table && token.is_name() && !token.is_any({"select", "with"})) {
      names.push_back(text_of(tokens.subspan(i, end_of_name(tokens, i) - i)));
    } else if (may_be_table || token.is_any({"select", "where", "having", "window"}) ||
               (token.is("by") && !token_at(tokens, i - 2).is("for"))) {
      in_from.back() = false;
    }
  }
  return names;
}

std::string without_locking(std::string_view select, Syntax syntax) {
  const std::vector<Token> all = lex(select, syntax);
  const Tokens tokens = less_closers(all);
  const auto locking = find_clause(tokens, starts_locking);
  const auto limit = find_clause({locking, tokens.end()}, starts_row_limit);
  const std::string before = text_of({tokens.begin(), locking});
  return limit == tokens.end() ? before : before + ' ' + text_of({limit, tokens.end()});
}

}  // namespace rowcall::db
