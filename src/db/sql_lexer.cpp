#include "db/sql_lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace rowcall::db {
namespace {

bool is_sql_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool starts_word(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
         static_cast<unsigned char>(byte) >= 0x80U;
}

bool continues_word(char byte) { return starts_word(byte) || is_sql_digit(byte) || byte == '$'; }

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

class Lexer {
 public:
  Lexer(std::string_view sql, Syntax syntax) : sql_(sql), syntax_(syntax) {}

  std::vector<Token> run() {
    while (skip_blanks_and_comments()) {
      start_ = at_;
      const Token::Kind kind = scan();
      const std::string_view text = sql_.substr(start_, at_ - start_);
      if (text == ")" || text == "]") --depth_;
      tokens_.push_back({kind, text, depth_});
      if (text == "(" || text == "[") ++depth_;
    }
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0';
  }
  bool looking_at(std::string_view text) const { return sql_.substr(at_).starts_with(text); }
  /// Whether the byte before this one ends a name or a bracket, as in `a[1]` and `a[i:j]`.
  bool follows_operand() const {
    const char before = at_ == 0 ? ' ' : sql_[at_ - 1];
    return continues_word(before) || before == ')' || before == ']' || before == '"';
  }

  [[noreturn]] void unclosed(std::string_view what) const {
    const auto line = std::ranges::count(sql_.substr(0, start_), '\n') + 1;
    throw Error(ErrorKind::bad_setup,
                fmt::format("The {} that opens on line {} of the SQL is not closed.", what, line));
  }

  bool at_line_comment() const {
    if (syntax_ != Syntax::mysql) return looking_at("--");
    return peek() == '#' || (looking_at("--") && static_cast<unsigned char>(peek(2)) <= ' ');
  }

  bool skip_blanks_and_comments() {
    while (at_ < sql_.size()) {
      start_ = at_;
      if (at_line_comment()) {
        at_ = std::min(sql_.find('\n', at_), sql_.size());
      } else if (looking_at("/*")) {
        skip_block_comment();
      } else if (static_cast<unsigned char>(peek()) <= ' ') {
        ++at_;
      } else {
        return true;
      }
    }
    return false;
  }

  void skip_block_comment() {
    const bool nests = syntax_ != Syntax::mysql && syntax_ != Syntax::oracle;
    int open = 0;
    do {
      if (at_ >= sql_.size()) unclosed("comment");
      const int change = static_cast<int>(looking_at("/*") && (nests || open == 0)) -
                         static_cast<int>(looking_at("*/"));
      open += change;
      at_ += change == 0 ? 1 : 2;
    } while (open > 0);
  }

  void skip_quoted(char closer, bool backslash_escapes, std::string_view what) {
    for (++at_; at_ < sql_.size(); ++at_) {
      if ((backslash_escapes && peek() == '\\') || (peek() == closer && peek(1) == closer)) {
        ++at_;
      } else if (peek() == closer) {
        ++at_;
        return;
      }
    }
    unclosed(what);
  }

  bool skip_dollar_quoted() {
    std::size_t length = 1;
    while (peek(length) != '$' && continues_word(peek(length))) ++length;
    if (peek(length) != '$' || is_sql_digit(peek(1))) return false;
    const std::string_view tag = sql_.substr(at_, length + 1);
    const std::size_t end = sql_.find(tag, at_ + tag.size());
    if (end == std::string_view::npos) unclosed("string");
    at_ = end + tag.size();
    return true;
  }

  /// Oracle's `q'[it's]'`, with any delimiter.
  bool skip_q_quoted() {
    const std::size_t national = peek() == 'n' || peek() == 'N' ? 1 : 0;
    if (!equal_ignoring_case(sql_.substr(at_ + national, 2), "q'")) return false;
    const std::size_t start = national + 2;
    const std::size_t pair = std::string_view("[({<").find(peek(start));
    std::string closer(1, pair == std::string_view::npos ? peek(start) : "])}>"[pair]);
    while (continues_character(peek(start + closer.size()))) closer += peek(start + closer.size());
    closer += '\'';
    const std::size_t end = sql_.find(closer, at_ + start + closer.size() - 1);
    if (end == std::string_view::npos) unclosed("string");
    at_ = end + closer.size();
    return true;
  }

  bool skip_string() {
    const bool common = syntax_ == Syntax::common;
    const bool mysql = syntax_ == Syntax::mysql;
    if (common && peek() == '$') return skip_dollar_quoted();
    if (syntax_ == Syntax::oracle && skip_q_quoted()) return true;
    const bool escaped = common && (looking_at("E'") || looking_at("e'"));
    if (escaped) ++at_;
    if (peek() != '\'' && (!mysql || peek() != '"')) return false;
    skip_quoted(peek(), escaped || mysql, "string");
    return true;
  }

  /// As in `@variable`, `#temporary` and `ORDER#`.
  bool at_sign_in_name() const {
    return syntax_ != Syntax::common &&
           (peek() == '@' || (peek() == '#' && syntax_ != Syntax::mysql));
  }

  void skip_word() {
    while (continues_word(peek()) || at_sign_in_name()) ++at_;
  }

  /// `[name]`, as SQLite and SQL Server quote, rather than a subscript or an array.
  bool at_bracketed_name() const {
    if (syntax_ != Syntax::common) return syntax_ == Syntax::transact && peek() == '[';
    return peek() == '[' && !follows_operand() && starts_word(peek(1)) &&
           (tokens_.empty() || !tokens_.back().is("array"));
  }

  Token::Kind scan() {
    const char first = peek();
    if (skip_string()) return Token::Kind::literal;
    if (first == '"' || first == '`' || at_bracketed_name()) {
      skip_quoted(first == '[' ? ']' : first, false, "quoted name");
      return Token::Kind::quoted_name;
    }
    if (starts_word(first) || is_sql_digit(first) || at_sign_in_name()) {
      skip_word();
      return is_sql_digit(first) ? Token::Kind::literal : Token::Kind::word;
    }
    if (first == ':' && (starts_word(peek(1)) || peek(1) == '"') && !follows_operand()) {
      scan_parameter_name();
      return Token::Kind::parameter;
    }
    for (const std::string_view pair : {"??", "::", "<=", ">=", "<>", "!=", "==", ":=", "=>"}) {
      if (!looking_at(pair)) continue;
      at_ += 2;
      return Token::Kind::symbol;
    }
    ++at_;
    return first == '?' ? Token::Kind::parameter : Token::Kind::symbol;
  }

  void scan_parameter_name() {
    if (peek(1) == '"') {
      ++at_;
      skip_quoted('"', false, "quoted name");
      return;
    }
    do {
      ++at_;
      skip_word();
    } while (peek() == '.' && starts_word(peek(1)));
  }

  std::string_view sql_;
  Syntax syntax_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  int depth_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

bool Token::is(std::string_view wanted) const { return equal_ignoring_case(text, wanted); }

bool Token::is_any(std::initializer_list<std::string_view> wanted) const {
  return std::ranges::any_of(wanted, [this](std::string_view one) { return is(one); });
}

std::string Token::name() const {
  const std::string_view typed = text.substr(text.starts_with(':') ? 1 : 0);
  if (kind == Kind::word || starts_word(typed.front())) return std::string(typed);
  std::string plain;
  for (std::size_t at = 1; at + 1 < typed.size(); at += typed[at] == typed.back() ? 2 : 1) {
    plain += typed[at];
  }
  return plain;
}

std::vector<Token> lex(std::string_view sql, Syntax syntax) { return Lexer(sql, syntax).run(); }

std::string_view text_between(const Token& first, const Token& last) {
  return {first.text.begin(), last.text.end()};
}

}  // namespace rowcall::db
