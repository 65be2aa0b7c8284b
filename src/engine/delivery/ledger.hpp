#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "engine/delivery/parcel.hpp"

namespace rowcall::engine {

/// What each sink has settled of rows that are not done yet, because another sink or an earlier
/// row is behind, or their mark failed. When those rows are read again, this is not sent again.
/// It is empty while all goes well.
class Ledger {
 public:
  /// `saved` is what `take_changes` last gave, or empty.
  Ledger(const Plan& plan, std::string_view saved);

  /// Fills in the outcomes of a new parcel that are known.
  void recall(Parcel& parcel) const;
  /// Notes the messages that have been accepted, and if the parcel is settled the rejected ones
  /// too, which are then parked. With `only_rows`, which are in order, notes just theirs.
  void remember(const Parcel& parcel, bool settled,
                const std::vector<std::uint32_t>* only_rows = nullptr);
  /// Notes the rejections of a parcel whose rows are parked before they are marked. Should they be
  /// read again, their dead letters stand for them.
  void remember_parked(const Parcel& parcel);
  /// Notes which of those rows a retry has delivered since.
  void note_retry(const Parcel& parcel);
  void forget(const Parcel& parcel);
  /// For a doubt about a commit of marks. An exactly-once sink's retries stay, since no checkpoint
  /// lists their rows.
  void forget_accepted();
  void clear();
  bool is_empty() const { return settled_.empty(); }

  /// How many of the last rows to settle were bad.
  std::size_t bad_run() const { return bad_run_; }
  void set_bad_run(std::size_t rows);

  /// The packed Standing, which is saved with the rest.
  const std::string& standing() const { return standing_; }
  void set_standing(std::string packed);

  std::optional<std::string> take_changes();

 private:
  /// The state holds these numbers.
  enum class Fate : std::uint8_t { rejected, accepted, retried_once };

  struct Entry {
    sink::Outcome outcome;
    bool is_retried_once = false;

    Fate fate() const;
  };

  Hash key(const Parcel& parcel, std::size_t leg, const sink::Outcome& outcome) const {
    return parcel.batch->messages[outcome.message].id.with(sinks_[leg]);
  }

  std::vector<Hash> sinks_;
  std::vector<bool> is_exactly_once_;
  std::unordered_map<Hash, Entry, Hash::Hasher> settled_;
  std::size_t bad_run_ = 0;
  std::string standing_;
  bool changed_ = false;
};

}  // namespace rowcall::engine
