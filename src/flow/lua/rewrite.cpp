#include "flow/lua/rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "flow/decimal.hpp"
#include "flow/lua/names.hpp"

namespace rowcall::flow::lua {
namespace {

struct Infix {
  std::string_view symbol;
  /// How tightly it holds what stands on each side.
  int left = 0;
  int right = 0;
  /// Empty where Lua's own operator is right.
  std::optional<Operation::Operator> op;
};

constexpr int prefix_priority = 12;
/// Each becomes a call around those before it, and Lua nests no more than 200.
constexpr int most_chained = 150;

const Infix* find_infix(const Token& token) {
  using enum Operation::Operator;
  static constexpr std::array<Infix, 21> infixes{{
      {"or", 1, 1},
      {"and", 2, 2},
      {"==", 3, 3, equal},
      {"~=", 3, 3, unequal},
      {"<", 3, 3, less},
      {"<=", 3, 3, at_most},
      {">", 3, 3, greater},
      {">=", 3, 3, at_least},
      {"|", 4, 4},
      {"~", 5, 5},
      {"&", 6, 6},
      {"<<", 7, 7},
      {">>", 7, 7},
      {"..", 9, 8},
      {"+", 10, 10, add},
      {"-", 10, 10, subtract},
      {"*", 11, 11, multiply},
      {"/", 11, 11, divide},
      {"//", 11, 11, floor_divide},
      {"%", 11, 11, modulo},
      {"^", 14, 13, power},
  }};
  const auto* found = std::ranges::find(infixes, token.text, &Infix::symbol);
  return found == infixes.end() ? nullptr : found;
}

/// Walks a valid chunk by Lua's grammar, and edits the text of each token as it goes. Lua's own
/// limit on nesting bounds the recursion.
class Rewriter {
 public:
  Rewriter(std::string_view source, std::vector<Operation>& operations)
      : tokens_(tokenize(source)), operations_(&operations) {
    for (const Token& token : tokens_) {
      if (token.text == "_ENV" || token.text.starts_with("_rc_")) {
        throw Error(ErrorKind::bad_setup,
                    fmt::format("line {}: The name '{}' is reserved.", token.line, token.text));
      }
      texts_.emplace_back(token.text);
    }
  }

  Rewritten run() {
    block();
    result_.chunk = "local row = ...; " + names_.locals();
    for (std::size_t i = 0; i + 1 < tokens_.size(); ++i) {
      if (i == 0) result_.chunk.append(tokens_[0].line - 1, '\n');
      result_.chunk += texts_[i];
      result_.chunk.append(tokens_[i].text.end(), tokens_[i + 1].text.begin());
    }
    result_.free_names = names_.free_names();
    result_.fields = names_.fields();
    return std::move(result_);
  }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_.at(at_++); }
  bool accept(std::string_view symbol) {
    const bool found = peek().is(symbol);
    if (found) ++at_;
    return found;
  }

  /// Puts text around the tokens from `first` to the last one taken.
  void wrap(std::size_t first, std::string_view before, std::string_view after) {
    texts_[first].insert(0, fmt::format(" {}", before));
    texts_[at_ - 1] += after;
  }
  std::string excerpt(std::size_t first, std::size_t end) const {
    if (first == end) return {};
    return std::string(cut({tokens_[first].text.begin(), tokens_[end - 1].text.end()}, 60));
  }

  bool at_block_end() const {
    const Token& next = peek();
    return next.kind == Token::Kind::end || next.is("end") || next.is("until");
  }

  /// The parts of an `if` count as one block.
  void block() {
    while (!at_block_end()) statement();
  }

  void statement() {
    if (peek().kind == Token::Kind::name || peek().is("(")) {
      const std::size_t first = at_;
      call_or_assignment();
      // A literal that became a name would take a parenthesis after it for a call.
      return wrap(first, ";", "");
    }
    const std::string_view word = take().text;
    if (word == "if" || word == "do" || word == "repeat") {
      if (word == "if") expression();
      block();
      if (take().is("until")) expression();
    } else if (word == "while" || word == "elseif") {
      expression();
    } else if (word == "for") {
      loop_head();
    } else if (word == "local") {
      local();
    } else if (word == "function") {
      named_function();
    } else if (word == "return") {
      returned();
    } else if (word == "goto" || word == "::") {
      at_ += word == "goto" ? 1 : 2;
    }
  }

  void loop_head() {
    declarations();
    if (take().is("in")) return expressions();
    do expression_within("_rc_plain((", "))");
    while (accept(","));
  }

  void local() {
    const bool is_function = accept("function");
    declarations();
    if (is_function) return function_body();
    if (accept("=")) expressions();
  }

  void declarations() {
    do {
      names_.declare(take().text);
      if (accept("<")) at_ += 2;
    } while (accept(","));
  }

  void named_function() {
    if (peek(1).is("(")) names_.assign({.root = peek().text});
    while (!peek().is("(")) {
      if (take().is(":")) names_.declare("self");
    }
    function_body();
  }

  void function_body() {
    take();
    if (!peek().is(")")) declarations();
    take();
    block();
    take();
  }

  void returned() {
    if (at_block_end() || peek().is(";") || peek().is("else") || peek().is("elseif")) return;
    result_.returns = true;
    expressions();
  }

  void call_or_assignment() {
    const std::size_t first = at_;
    const Access target = suffixed();
    if (!peek().is("=") && !peek().is(",")) return names_.read(target);
    const bool sets_nil =
        peek().is("=") && peek(1).is("nil") && !peek(2).is(",") && find_infix(peek(2)) == nullptr;
    if (sets_nil && at_ > first + 1) {
      names_.read(target);
      return removal(first);
    }
    names_.assign(target);
    while (accept(",")) names_.assign(suffixed());
    take();
    expressions();
  }

  void removal(std::size_t first) {
    texts_[last_suffix_] = ",";
    if (tokens_[last_suffix_].is(".")) {
      wrap(at_ - 1, "\"", "\"");
    } else {
      texts_[at_ - 1].clear();
    }
    texts_[at_++].clear();
    texts_[at_++].clear();
    wrap(first, "_rc_remove(", ");");
  }

  void expressions() {
    do expression();
    while (accept(","));
  }

  void expression_within(std::string_view before, std::string_view after) {
    const std::size_t first = at_;
    expression();
    wrap(first, before, after);
  }

  /// Takes operators for as long as they bind more tightly than `priority`. Gives whether the last
  /// was a `..`.
  bool expression(int priority = 0) {
    const std::size_t first = at_;
    if (accept("-")) {
      expression(prefix_priority);
      operation(Operation::Operator::subtract, first, first);
    } else if (accept("not") || accept("#") || accept("~")) {
      expression(prefix_priority);
    } else {
      operand();
    }
    int chained = 0;
    bool joins = false;
    for (const Infix* infix = find_infix(peek()); infix != nullptr && infix->left > priority;
         infix = find_infix(peek())) {
      joins = infix->symbol == "..";
      if (joins) join_side(first);
      const std::size_t symbol = at_++;
      // The rest of a chain of `..` stays as it is, so that Lua joins it all in one step.
      if (!expression(infix->right) && joins) join_side(symbol + 1);
      if (!infix->op) continue;
      if (++chained > most_chained) {
        throw Error(ErrorKind::bad_setup,
                    fmt::format("line {}: This chains more than {} operators. Split it up.",
                                tokens_[first].line, most_chained));
      }
      operation(*infix->op, first, symbol);
    }
    return joins;
  }

  void join_side(std::size_t first) {
    if (at_ == first + 1 && tokens_[first].kind == Token::Kind::string) return;
    wrap(first, "_rc_text(", fmt::format(",{})", operations_->size()));
    operations_->push_back({Operation::Operator::join, excerpt(first, at_), {}});
  }

  void operation(Operation::Operator op, std::size_t first, std::size_t symbol) {
    texts_[symbol] = first == symbol ? "0," : ",";
    wrap(first, "_rc_operate(", fmt::format(",{})", operations_->size()));
    operations_->push_back({op, excerpt(first, symbol), excerpt(symbol + 1, at_)});
  }

  void operand() {
    if (peek().kind == Token::Kind::name || peek().is("(")) return names_.read(suffixed());
    if (peek().is("{")) return table();
    if (peek().kind == Token::Kind::number) return number();
    if (take().is("function")) function_body();
  }

  /// Leaves alone what fits a Lua integer, and what has an exponent or is hexadecimal.
  void number() {
    const std::string_view text = take().text;
    if (text.find_first_not_of("0123456789.") != std::string_view::npos) return;
    if (parse_number<std::int64_t>(text)) return;
    std::string global = fmt::format("_rc_{}", text);
    std::ranges::replace(global, '.', '_');
    texts_[at_ - 1] = " " + global;
    result_.numbers.push_back({global, decimal::add(text, "0")});
  }

  Access suffixed() {
    const std::size_t first = at_;
    Access access;
    if (accept("(")) {
      expression();
      access.whole = false;
    } else {
      access.root = peek().text;
      names_.mention(peek());
    }
    take();
    for (std::size_t start = at_; suffix(access); start = at_) {
      if (!tokens_[start].is(".") && !tokens_[start].is("[")) latest_call_ = {first, at_};
      access.whole = access.whole && !access.last_key.empty();
      if (access.whole) access.path.emplace_back(access.last_key);
      last_suffix_ = start;
    }
    return access;
  }

  bool suffix(Access& access) {
    std::string_view key;
    if (accept(".")) {
      key = take().text;
    } else if (accept("[")) {
      if (peek(1).is("]")) key = peek().plain_string().value_or("");
      expression_within(key.empty() ? "_rc_key((" : "((", "))");
      take();
    } else if (accept(":") || peek().kind == Token::Kind::string) {
      take();
    } else if (accept("(")) {
      if (!peek().is(")")) expressions();
      take();
    } else if (peek().is("{")) {
      const std::size_t first = at_;
      table();
      wrap(first, "(", ")");
    } else {
      return false;
    }
    access.last_key = key;
    return true;
  }

  void table() {
    const std::size_t first = at_++;
    int entries = 0;
    bool open_ended = false;
    for (; !accept("}"); ++entries) {
      open_ended = table_entry();
      if (!accept(",")) accept(";");
    }
    wrap(first, "_rc_table(", fmt::format(",{},{})", entries, open_ended));
  }

  /// Gives whether the entry is an item that may stand for any number of values.
  bool table_entry() {
    const std::size_t first = at_;
    if (accept("[")) {
      expression();
      texts_[first] = "_rc_key((";
      texts_[at_++] = "))";
    } else if (peek(1).is("=")) {
      take();
      wrap(first, "\"", "\"");
    } else {
      expression();
      wrap(first, "_rc_item,", "");
      return tokens_[at_ - 1].is("...") || latest_call_ == std::pair(first, at_);
    }
    texts_[at_++] = ",";
    expression_within("(", ")");
    return false;
  }

  std::vector<Token> tokens_;
  /// What will stand for each token.
  std::vector<std::string> texts_;
  std::size_t at_ = 0;
  /// Where the last key or call of the latest variable starts.
  std::size_t last_suffix_ = 0;
  /// Where the latest call starts and ends.
  std::pair<std::size_t, std::size_t> latest_call_;
  std::vector<Operation>* operations_;
  Names names_;
  Rewritten result_;
};

}  // namespace

Rewritten rewrite(std::string_view source, std::vector<Operation>& operations) {
  return Rewriter(source, operations).run();
}

}  // namespace rowcall::flow::lua
