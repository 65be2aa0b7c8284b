#include "db/user_sql.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/grammar.hpp"
#include "db/sql_clauses.hpp"

namespace rowcall::db {
namespace {

/// Works out which column a `?` belongs to, from the tokens around it.
class ColumnFinder {
 public:
  using Index = std::ptrdiff_t;

  explicit ColumnFinder(std::span<const Token> tokens) : tokens_(tokens) {}

  bool is_list(Index mark) const {
    return at(mark - 2).is("in") && at(mark - 1).is("(") && at(mark + 1).is(")");
  }

  std::optional<std::string> column_of(Index mark) const {
    Index first = mark;
    Index last = end_of_casts(mark);
    if (at(first - 2).is("cast") && at(first - 1).is("(") && at(last + 1).is("as")) {
      last = partner(first - 1, 1);
      first -= 2;
    }
    if (auto name = compared_from_left(first)) return name;
    if (auto name = compared_from_right(first, last)) return name;
    return paired_in_list(first, last);
  }

 private:
  const Token& at(Index index) const { return token_at(tokens_, static_cast<std::size_t>(index)); }
  static bool compares(const Token& token) {
    return token.is_any({"=", "==", "<>", "!=", "<", "<=", ">", ">=", "like", "ilike", "is"});
  }
  /// Whether a name beside this token is a whole operand, and not part of a sum or a call.
  static bool bounds_operand(const Token& token) {
    return token.kind != Token::Kind::symbol || token.is_any({"", "(", ")", ",", ";"});
  }

  /// The bracket that matches the one at `bracket`, in the given direction; else just past the end.
  Index partner(Index bracket, Index step) const {
    Index index = bracket + step;
    while (!at(index).text.empty() && at(index).depth > at(bracket).depth) index += step;
    return index;
  }

  Index end_of_casts(Index last) const {
    while (at(last + 1).is("::") && at(last + 2).is_name()) {
      last = at(last + 3).is("(") ? partner(last + 3, 1) : last + 2;
    }
    return last;
  }

  std::optional<std::string> name_ending_at(Index end) const {
    while (at(end - 1).is("::")) end -= 2;
    Index start = end;
    while (at(start - 1).is(".")) start -= 2;
    if (!at(end).is_name() || !bounds_operand(at(start - 1))) return std::nullopt;
    return at(end).name();
  }

  std::optional<std::string> compared_from_left(Index first) const {
    Index sign = first - 1;
    if (is_list(first)) {
      sign = first - 2;
    } else if (at(sign).is("from") && at(sign - 1).is("distinct")) {
      sign -= at(sign - 2).is("not") ? 3 : 2;
    } else if (!compares(at(sign))) {
      return std::nullopt;
    }
    return name_ending_at(at(sign - 1).is("not") ? sign - 2 : sign - 1);
  }

  std::optional<std::string> compared_from_right(Index first, Index last) const {
    if (!bounds_operand(at(first - 1)) || !compares(at(last + 1)) || at(last + 1).is("is")) {
      return std::nullopt;
    }
    Index end = last + 2;
    while (at(end + 1).is(".")) end += 2;
    if (!at(end).is_name() || at(end + 1).is("(") || !bounds_operand(at(end + 1))) {
      return std::nullopt;
    }
    return at(end).name();
  }

  /// `INSERT INTO t (a, b) VALUES (?, ?)` and `(a, b) = (?, ?)`.
  std::optional<std::string> paired_in_list(Index first, Index last) const {
    if (!at(first - 1).is_any({"(", ","}) || !at(last + 1).is_any({")", ","})) return std::nullopt;
    const int depth = at(first).depth;
    Index open = first;
    int commas = 0;
    for (; open >= 0 && at(open).depth >= depth; --open) {
      if (at(open).depth == depth && at(open).is(",")) ++commas;
    }
    if (!at(open - 1).is_any({"values", "="}) || !at(open - 2).is(")")) return std::nullopt;
    for (Index index = partner(open - 2, -1) + 1; index <= open - 2; ++index) {
      if (at(index).is_any({",", ")"}) && commas-- == 0) return name_ending_at(index - 1);
    }
    return std::nullopt;
  }

  std::span<const Token> tokens_;
};

}  // namespace

UserSql::UserSql(std::string_view sql, const Dialect& dialect) : dialect_(&dialect), pieces_(1) {
  std::vector<Token> tokens = lex(sql, dialect.grammar().syntax);
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  if (tokens.empty()) throw Error(ErrorKind::bad_setup, "The SQL is empty.");

  const ColumnFinder finder(tokens);
  std::string_view::iterator copied = tokens.front().text.begin();
  for (ColumnFinder::Index index = 0; index < std::ssize(tokens); ++index) {
    const Token& token = tokens[index];
    pieces_.back().append(copied, token.text.begin());
    copied = token.text.end();
    if (token.kind != Token::Kind::parameter) {
      pieces_.back() += token.is("??") ? "?" : token.text;
      continue;
    }
    const auto name = token.is("?") ? finder.column_of(index) : token.name();
    if (!name) {
      throw Error(ErrorKind::bad_setup,
                  fmt::format("The ? in \"{}\" is not compared with or assigned to a column, so "
                              "its field cannot be told. Write :name in its place, or ?? for an "
                              "operator.",
                              text_between(tokens[std::max<std::ptrdiff_t>(index - 3, 0)], token)));
    }
    parameters_.push_back({*name, finder.is_list(index)});
    pieces_.emplace_back();
  }
}

bool UserSql::has_list() const { return std::ranges::any_of(parameters_, &Parameter::list); }

std::string UserSql::render(std::size_t list_size) const {
  std::string sql = pieces_.front();
  std::size_t number = 0;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    for (std::size_t item = 0; item < (parameters_[i].list ? list_size : 1); ++item) {
      if (item > 0) sql += ',';
      sql += dialect_->placeholder(++number);
    }
    sql += pieces_[i + 1];
  }
  return sql;
}

}  // namespace rowcall::db
