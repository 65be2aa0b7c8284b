#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/plan.hpp"

namespace rowcall::engine {

/// A page on its way: what was read, what it became, and what each sink has said.
struct Parcel {
  /// Its way into one sink.
  struct Leg {
    /// One for each message; none if the parcel is not for this sink.
    std::vector<sink::Outcome> outcomes;
    std::vector<sink::Rejection> rejections;
    std::size_t unconfirmed = 0;
    /// Messages that this sink had accepted in an earlier poll.
    std::size_t accepted_before = 0;
    /// Shipments that the sink still has.
    std::size_t out = 0;
    /// The rows that an exactly-once sink has already; empty if it has none.
    std::vector<bool> rows_before;
    /// If the parcel is one message with some of those, the message of the others goes in its
    /// place.
    std::shared_ptr<const Batch> remainder;
  };

  /// A row that is to be parked.
  struct Casualty {
    std::uint32_t row = 0;
    /// Empty if it reached no sink.
    std::string sink;
    std::string reason;
  };

  source::Reading reading;
  /// Set on the last parcel of a poll, to when that began.
  std::optional<Time> ends_poll;
  /// The dead letters that this is a retry of, all for one sink: one for each row, or one for none.
  std::vector<state::DeadLetter> retried;
  /// Its messages will go nowhere.
  bool rehearsal = false;

  /// Tells it from the other parcels of its outbox.
  std::uint64_t number = 0;
  /// Its failures are those of the source, the flow and the format.
  Records records;
  std::shared_ptr<const Batch> batch;
  /// One for each sink of the plan.
  std::vector<Leg> legs;
  Time prepared_at;
  /// It will never settle: its rows are to be read again.
  bool given_up = false;
  /// It has outcomes that the ledger lacks.
  bool has_news = false;

  /// Runs the flow and the encoder. Throws Error.
  void prepare(const Plan& plan, const Deadline& deadline);

  /// Settles the messages of rows that a sink has already. Throws Error.
  void leave_out(const Plan& plan, std::size_t leg, std::vector<bool> known_rows,
                 const Deadline& deadline);
  /// Rejects a message and all others of its row, so that a retry of the row repeats none. Gives
  /// how many those are.
  std::size_t reject_row(std::size_t leg, const sink::Rejection& rejection);

  /// Frees the text of its messages, once they are settled.
  void drop_bodies();

  std::size_t rows() const { return reading.page->size(); }
  bool is_retry() const { return !retried.empty(); }
  /// The memory that it holds.
  std::size_t bytes() const;
  bool is_out() const;
  /// Whether the source, the flow or the format has failed on this row.
  bool has_failed(std::uint32_t row) const;
  bool is_settled() const;
  /// How many messages the sink that is furthest behind has newly accepted.
  std::size_t accepted_so_far() const;

  /// The first and the last row behind a message.
  std::pair<std::uint32_t, std::uint32_t> rows_of(const Message& message) const;
  /// In the order of their rows.
  std::vector<Casualty> casualties(const Plan& plan) const;
  /// `accepted` leaves out what every sink had accepted before.
  state::Tally tally(const std::vector<Casualty>& parked) const;
  source::Receipt receipt(const std::vector<Casualty>& parked) const;

  /// The same for its first rows, as far as every sink has accepted all of them.
  source::Receipt receipt_so_far() const;

  /// For people: `id 7`.
  std::string reference(std::uint32_t row) const;
  std::string locator(std::uint32_t row) const;
  state::DeadLetter dead_letter(const Casualty& casualty) const;

 private:
  format::Origin origin(const Deadline& deadline) const;
  /// The one sink that a retry is for; empty if the parcel is for all.
  std::string only_sink() const { return is_retry() ? retried.front().sink : ""; }
};

}  // namespace rowcall::engine
