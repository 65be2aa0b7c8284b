#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "source/marking/transaction.hpp"
#include "source/source.hpp"

namespace rowcall::source {

/// Gives ids to rows that are marked in their table, where the same values may be flagged again and
/// again. A row gets a delivery number, which is saved before it is sent and retired once it is
/// marked: so a repeat has the same id, and a new flagging has a new one.
class Deliveries {
 public:
  /// Loads the numbers that are not retired. If a commit's outcome was never seen, it asks.
  Deliveries(const Context& context, const Deadline& deadline);

  /// The number of a row, given a hash that no other row of the poll has.
  /// With the hash of its `key`, it retires the numbers that this row had under other values.
  std::uint64_t number(const Hash& row, const Hash& key = {});
  static Hash id(const Hash& row, std::uint64_t number) { return row.with(number); }
  /// Gives a row a number that `number` has given, in place of any that it had.
  void assign(const Hash& row, std::uint64_t number);
  /// The number that a row has from an earlier poll, or 0. `place` is its hash's low half.
  std::uint64_t find(std::uint64_t place) const;
  std::uint64_t newest() const { return last_number_; }
  /// As `Source::has_new_doubts`.
  bool has_new_doubts() const { return has_new_doubts_; }
  /// Call it before sending.
  void save();

  /// Notes that a row has been delivered, for when it comes back in a message with other rows.
  void note_delivered(const Hash& row);
  bool was_delivered(const Hash& row) const { return entries_.at(row.low).delivered; }

  /// Commits the marks of these rows. A number that outlived its mark would keep a new flagging
  /// from being sent, so what is about to happen is saved first.
  void commit(Transaction& transaction, std::span<const Hash> marked, const Deadline& deadline);

  /// Ends a poll whose marks are committed. Retires the number of every row that it read, but for
  /// those `unmarked`. Rows that it did not read keep theirs for a few polls if `partial` is set.
  /// Gives whether any has. If the source `polls_again` at once, that poll may do the saving.
  bool retire(std::span<const Hash> unmarked, bool partial, bool polls_again = false);
  /// Whether rows may be out of every poll's sight for hours. While so, each poll is partial, and
  /// a few polls take about a day.
  void set_patient(bool is_patient) { is_patient_ = is_patient; }
  /// Between polls, whether any row has a number.
  bool awaits_rows() const { return !entries_.empty(); }

  /// Ends a poll of which only these rows are marked.
  void retire_only(std::span<const Hash> marked);
  /// Takes it that a commit whose outcome nobody can tell was made.
  void retire_doubts();

 private:
  enum class Mark : std::uint8_t {
    missing,
    committing,  ///< By the transaction that `committing_` names, if that has a name.
    doubtful,
  };

  struct Entry {
    std::uint64_t number = 0;
    /// How many polls have ended since one read it; -1 if this one has.
    int missed = 0;
    std::uint64_t key = 0;
    bool delivered = false;
    Mark mark = Mark::missing;
  };

  /// With `commits_all`, every entry that was saved counts as being committed.
  state::Progress position(bool commits_all) const;
  void resolve_doubt(const Deadline& deadline);
  /// Gives `mark` to the entries that were being committed. Says whether there were any.
  bool end_commit(Mark mark);
  /// Whether the row of a number that partial polls keep missing may still come.
  bool is_awaited(const Entry& entry) const;

  const Context& context_;
  std::unordered_map<std::uint64_t, Entry> entries_;
  /// The keys that have come with new values since the last save.
  std::unordered_set<std::uint64_t> renewed_keys_;
  std::size_t entries_at_last_save_ = 0;
  std::uint64_t last_number_ = 0;
  /// The database's name for the transaction that is being committed, if it has one.
  std::string committing_;
  /// While it is patient, a poll that ends before this does not count as having missed a row.
  Time next_miss_;
  bool is_patient_ = false;
  bool number_is_open_ = false;
  bool has_new_doubts_ = false;
  bool has_named_commit_ = false;
  bool changed_ = false;
};

}  // namespace rowcall::source
