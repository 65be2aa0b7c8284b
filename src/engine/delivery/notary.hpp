#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/delivery/ledger.hpp"
#include "engine/delivery/transaction_lane.hpp"

namespace rowcall::engine {

/// Keeps the promise of exactly-once for one source.
///
/// The state moves as it always does, after the sinks. So after a crash, rows are read again that a
/// sink has committed, in other pages and perhaps with other values. Each transaction therefore
/// lists the rows that the sink has beyond the saved state, and those are not sent to it again.
/// Without such a sink, the notary does nothing.
class Notary {
 public:
  Notary(const Plan& plan, state::Store& store)
      : plan_(plan), store_(store), surveyor_(plan, store) {}

  /// The lane must outlive every later call.
  std::unique_ptr<Lane> make_lane(std::size_t leg, Workers& workers, std::function<void()> ring);

  /// Takes up what the state has, and unless that is known, learns what the sinks have. Nothing may
  /// be in flight. Gives true if it has moved the position, so that `source` is out of date.
  /// Throws Error.
  bool recover(Ledger& ledger, const source::Source& source, const Deadline& stop);
  /// The next recovery takes the sinks over from whoever has them.
  void stand_down();

  /// Settles those messages of a new parcel that their sink has. Throws Error.
  void recall(Parcel& parcel, const Deadline& deadline);
  /// Whether it is looking out for rows, until a poll has read all there are.
  bool remembers() const;

  // What the next commit of the state will hold.
  void settle(const Parcel& parcel, const std::vector<Parcel::Casualty>& parked);
  /// The parcel is given up, but its first rows may yet be marked.
  void salvage(const Parcel& parcel, std::size_t rows);
  /// The parcel is done, but for rows that are `left_unmarked`.
  void finish(const Parcel& parcel, bool left_unmarked);
  void finish_marking(const source::Acknowledged& acknowledged);
  /// A poll has read all rows that there are.
  void catch_up();
  /// Adds that to the ledger.
  void sign(Ledger& ledger);
  /// The state has made that commit.
  void saved(const state::Commit& commit);

 private:
  Account& account_of(const TransactionLane& lane) {
    return standing_.accounts[plan_.sinks[lane.leg()].name];
  }
  bool reclaim(Ledger& ledger, const source::Source& source, const Deadline& stop);
  void save(Ledger& ledger, std::optional<state::Progress> progress);
  /// Those of the packed letters that are still in the state.
  std::string living_letters(std::string_view packed) const;
  void note_lineages(const Parcel& parcel, std::size_t rows,
                     const std::vector<Parcel::Casualty>& parked);
  std::vector<bool> known_rows(TransactionLane& lane, const Parcel& parcel);

  const Plan& plan_;
  state::Store& store_;
  Surveyor surveyor_;
  std::vector<TransactionLane*> lanes_;
  Standing standing_;
  bool changed_ = false;
  /// This process has had the sinks.
  bool was_here_ = false;
  /// Why it must leave them alone, until it is told otherwise.
  std::optional<Error> dispute_;
};

}  // namespace rowcall::engine
