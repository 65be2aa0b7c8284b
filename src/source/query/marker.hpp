#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "source/query/audit.hpp"
#include "source/query/marking.hpp"
#include "source/query/sweep.hpp"

namespace rowcall::source {

/// Decides when each of a source's statements runs, and keeps them to the rows that were read.
class Marker {
 public:
  struct Marks {
    /// For each row of the receipts, in order.
    std::vector<Fate> fates;
    std::string fault;
    /// If not empty, nothing was marked, because that would have taken this many unread rows too.
    std::optional<std::int64_t> overreach;
  };

  /// Throws UsageError.
  Marker(const Settings& query, const db::Dialect& dialect);
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;

  /// Tests the statements against the poll, which must outlive this. Call it outside a transaction.
  /// Throws `bad_setup` for marking that could reach rows that were not read.
  void learn(const PollStatement& poll, db::Connection& connection, const Deadline& deadline);
  /// Throws `bad_setup` if the login is known to lack a right for one of the statements.
  void require_rights(db::Connection& connection, const Deadline& deadline) const;
  void expect(const Columns& rows, const Columns& records) const;

  /// Whether statements with parameters take rows out of the poll, so that it may leave some.
  bool marks_by_row() const { return by_row_; }
  /// Whether `after_poll` marks all rows at once, before they are sent.
  bool marks_early() const { return sweep_.has_value(); }
  /// Whether rows that have been delivered are expected to leave the poll.
  bool takes_rows_out() const { return by_row_ || marks_early() || !poll_->is_plain(); }
  /// Whether the statements are proven to change no polled row but the one that each is run for.
  bool is_exact() const { return exact_; }
  /// Whether a row that was parked without its children stays in the poll.
  bool leaves_incomplete_rows() const { return Marking::leaves_incomplete_rows(steps_); }
  bool is_empty() const {
    return after_row_.empty() && after_failure_.empty() && after_poll_.empty();
  }

  /// Whether the marks of sound rows depend on nothing but the keys that were polled.
  bool is_foreseeable() const { return foreseeable_; }
  /// Throws `bad_setup` if the flow has changed one of those keys.
  void require_polled_keys(std::span<const Receipt> receipts) const;

  /// The polled columns by which the statements find their rows.
  std::vector<std::size_t> key() const;
  /// A statement that takes one of a sink's answers as a parameter; null if there is none.
  const AfterStatement* user_of_answers() const;

  /// Runs an early `after_poll`. Throws `bad_setup` if it changes more than the rows read.
  void mark_early(const Transaction& transaction, const Harvest& harvest, const Deadline& deadline);
  /// Runs all else. `partial` says that the poll may have left rows unread.
  Marks mark(const Transaction& transaction, std::span<const Receipt> receipts, bool partial,
             const Deadline& deadline);
  /// Has the next marking make sure that its rows leave the poll.
  void doubt() { doubts_ = by_row_; }

 private:
  void add_step(const AfterStatement& statement, bool for_sound, db::Connection& connection,
                const Deadline& deadline);
  bool touches(const AfterStatement& statement, db::Connection& connection,
               const Deadline& deadline) const;
  bool takes_only_polled_keys() const;
  void run_bare(std::span<const Sweep::Step> steps, const Transaction& transaction,
                std::size_t rows, const Deadline& deadline) const;

  const db::Dialect& dialect_;
  const PollStatement* poll_ = nullptr;
  std::vector<AfterStatement> after_row_;
  std::vector<AfterStatement> after_failure_;
  std::vector<AfterStatement> after_poll_;

  std::vector<Marking::Step> steps_;
  /// The statements of `after_poll` that have no parameters, before and after those that have;
  /// unless the sweep has them.
  std::vector<Sweep::Step> opening_;
  std::vector<Sweep::Step> closing_;
  std::optional<Sweep> sweep_;
  bool by_row_ = false;
  bool exact_ = true;
  bool foreseeable_ = false;
  bool doubts_ = false;
};

}  // namespace rowcall::source
