#pragma once

#include <memory>
#include <optional>

#include "source/query/harvest.hpp"
#include "source/query/marker.hpp"

namespace rowcall::source {

/// Begins a poll's transaction and takes its rows: as many as fit in memory if the rest can wait
/// for the next, and otherwise all.
class Taker {
 public:
  /// All that it is given must outlive it.
  Taker(const Context& context, const PollStatement& poll, Marker& marker)
      : context_(context), poll_(poll), marker_(marker) {}

  /// Whether a poll may leave rows that the user's statement would give.
  bool may_leave_rows() const { return poll_.is_plain() && marker_.marks_by_row() && !takes_all_; }

  /// Reads the rows and their children, and runs an early `after_poll`. Starts again if another
  /// transaction gets in the way. `children` may be null. With `awaits_rows`, it matters
  /// that an empty result is true.
  void take(Children* children, std::size_t most_rows, bool awaits_rows, const Deadline& stop);
  /// Rolls back, unless the transaction has been committed.
  void release();
  /// Takes as many more rows from now on as are stuck at the head of the poll.
  void allow_for(std::size_t stuck_rows) { stuck_rows_ = stuck_rows; }

  /// Takes fewer rows from now on if the flow makes much more of them.
  void allow_for(std::span<const Receipt> receipts);
  /// Leaves no rows from now on, because that would part rows that are marked together.
  void take_all() { takes_all_ = true; }

  bool is_open() const { return transaction_.has_value(); }
  Transaction& transaction() { return *transaction_; }
  const Transaction& transaction() const { return *transaction_; }
  Harvest& harvest() { return *harvest_; }
  /// Whether the poll may have left rows; and whether that is only because of our own limit.
  bool is_partial() const { return cut_ || !poll_.shape.limiter.empty(); }
  bool was_cut_short() const { return cut_ && !cut_as_asked_; }
  /// Whether it took as many rows as our limit or the poll's own allows.
  bool met_limit() const;

 private:
  db::Transaction kind(const Children* children) const;
  /// Gives false if it has to start again with fewer rows.
  bool try_take(Children* children, std::size_t most_rows, bool awaits_rows, const Deadline& stop);

  const Context& context_;
  const PollStatement& poll_;
  Marker& marker_;
  std::optional<Transaction> transaction_;
  std::optional<Harvest> harvest_;
  /// How many rows are thought to fit; empty until a poll has shown their size.
  std::optional<std::size_t> rows_that_fit_;
  std::size_t stuck_rows_ = 0;
  /// How much larger than the rows their records were.
  std::size_t growth_ = 1;
  bool takes_all_ = false;
  bool cut_ = false;
  bool cut_as_asked_ = false;
};

}  // namespace rowcall::source
