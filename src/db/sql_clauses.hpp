#pragma once

#include <span>
#include <string>
#include <string_view>

#include "db/sql_lexer.hpp"

// Finds the clauses of a statement among its tokens.

namespace rowcall::db {

using Tokens = std::span<const Token>;

/// An empty token where there is none, also for an index that has wrapped below zero.
const Token& token_at(Tokens tokens, std::size_t index);
std::string text_of(Tokens tokens);
/// Less the semicolons that close them.
Tokens less_closers(Tokens tokens);

/// Whether a clause starts with these two tokens.
using ClauseTest = bool (*)(const Token&, const Token&);
bool starts_order(const Token& token, const Token& next);
bool starts_row_limit(const Token& token, const Token& next);
/// FOR UPDATE and its kin, Db2's isolation clause, or SQL Server's OPTION: what follows any limit.
bool starts_locking(const Token& token, const Token& next);
/// Any of the three, other than TOP.
bool starts_tail(const Token& token, const Token& next);
/// The first outermost clause that `starts` accepts.
Tokens::iterator find_clause(Tokens tokens, ClauseTest starts);
/// The first of `words` that stands outside all brackets.
Tokens::iterator find_outermost(Tokens tokens, std::initializer_list<std::string_view> words);

/// The end of the dotted name that starts at `first`; `first` itself if there is none.
std::size_t end_of_name(Tokens tokens, std::size_t first);
/// The token after the bracket that closes the one at `open`.
std::size_t end_of_brackets(Tokens tokens, std::size_t open);

}  // namespace rowcall::db
