#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/sql_lexer.hpp"

// What a user's statement does, as far as its keywords tell. These throw as `lex` does.

namespace rowcall::db {

struct SqlShape {
  /// A SELECT with no INSERT, UPDATE, DELETE or MERGE in it. A function in it may still write.
  bool is_select = false;
  /// It holds an UPDATE, DELETE or MERGE.
  bool changes_rows = false;
  /// It starts with one of those or with INSERT, so the count that it gives is of all its work.
  bool has_plain_count = false;
  /// A procedure call or a procedural block, which may do anything.
  bool is_procedural = false;
  bool controls_transaction = false;
  /// The rows that it gives stay locked against change: FOR UPDATE, RETURNING, or the like.
  bool locks_rows = false;
  /// It has NOLOCK or WITH UR.
  bool reads_uncommitted = false;

  /// The keywords by which it may give only some of the rows that match, such as `SKIP LOCKED`.
  std::string limiter;
  /// The same, but only outside all brackets; like all that follows.
  std::string outer_limiter;
  /// It has a LIMIT, OFFSET, FETCH or TOP.
  bool is_limited = false;
  bool joins = false;
  /// It has a DISTINCT or a GROUP BY.
  bool aggregates = false;
  /// The table that it writes, else the first that it reads, as typed. May be empty.
  std::string table;
  /// Its WHERE and HAVING clauses, with no regard to layout or the case of keywords and names.
  std::string filter;

  static SqlShape of(std::string_view sql, Syntax syntax = Syntax::common);

  /// Throws UsageError if it `reads_uncommitted`.
  void require_committed_reads() const;
  /// Whether both can be seen to work on the same rows of the same table.
  bool takes_same_rows(const SqlShape& other) const;
};

/// `select` less its closing semicolon and its outermost ORDER BY, limit and locking clause.
std::string without_limit(std::string_view select, Syntax syntax = Syntax::common);
/// The names that stand where a table may, as typed. Not all of it need be tables.
std::vector<std::string> tables_named(std::string_view select, Syntax syntax);

/// `select` less its outermost locking clause, such as FOR UPDATE SKIP LOCKED.
std::string without_locking(std::string_view select, Syntax syntax = Syntax::common);

/// The statements of a script. `BEGIN a; b; END;` that holds only plain statements gives those; any
/// other block stays whole. `DO $$ ... $$` counts as the block in it. A batch of T-SQL stays whole
/// if it has variables, temporary tables or control of flow.
std::vector<std::string> split_statements(std::string_view script, Syntax syntax = Syntax::common);
/// The statements of a batch of T-SQL, even if they depend on each other.
std::vector<std::string> steps_of_batch(std::string_view batch);

/// Whether `sql` starts with BEGIN or DECLARE, or is a batch of T-SQL.
bool is_bare_block(std::string_view sql, Syntax syntax = Syntax::common);

}  // namespace rowcall::db
