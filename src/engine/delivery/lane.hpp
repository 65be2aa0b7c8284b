#pragma once

#include <cstdint>
#include <list>
#include <optional>

#include "engine/backoff.hpp"
#include "engine/delivery/parcel.hpp"

namespace rowcall::engine {

/// What one sink has made of one source's messages.
struct SinkCounts {
  std::int64_t accepted = 0;
  std::int64_t rejected = 0;
  /// Shipments and transactions that failed.
  std::int64_t errors = 0;
  bool in_trouble = false;
  std::optional<Time> last_accepted;
};

/// Carries one source's parcels into one sink, in order. It never waits for the sink.
class Lane {
 public:
  virtual ~Lane() = default;

  /// Takes on a new parcel, and may start to send it.
  virtual void ship(Parcel& parcel) = 0;
  /// Copies what the sink has said into the parcels.
  virtual void collect() = 0;
  /// Sends what is still unconfirmed, if it is time. Gives when to call again.
  virtual Time advance(std::list<Parcel>& parcels) = 0;

  /// Asks the sink to send nothing more of what it has.
  virtual void halt() = 0;
  /// Lets go of what is out, whose parcels are about to go.
  virtual void disown() = 0;
  /// Starts afresh. Nothing may be out.
  virtual void reset();

  /// Why no parcel in flight can be sent any more, so that their rows must be read again.
  virtual std::optional<Error> breakdown() const { return std::nullopt; }
  /// How many messages in a row the sink has just rejected.
  std::size_t rejected_in_a_row() const { return rejected_in_a_row_; }
  std::optional<Trouble> trouble() const;
  /// Since the lane was made. It leaves `in_trouble` unset.
  const SinkCounts& counts() const { return counts_; }

 protected:
  /// `leg` is the sink's number in the plan.
  Lane(const Plan& plan, std::size_t leg) : plan_(plan), leg_(leg) {}

  const NamedSink& target() const { return plan_.sinks[leg_]; }
  /// Whether the sink has anything.
  virtual bool is_out() const = 0;
  void count(sink::Verdict verdict, std::size_t messages);

  const Plan& plan_;
  std::size_t leg_;
  std::optional<Error> error_;
  Time retry_after_{};
  Time moved_at_{};
  std::size_t rejected_in_a_row_ = 0;
  SinkCounts counts_;
};

}  // namespace rowcall::engine
