#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/delivery/courier.hpp"
#include "engine/delivery/revivals.hpp"

namespace rowcall::engine {

/// The loop of one source: read, deliver, save, acknowledge. After any failure it lets go of the
/// source, and works out where it stands from the state again. One thread at a time, but for
/// `view`.
class Poller {
 public:
  enum class Mode : std::uint8_t {
    scheduled,  ///< Returns while pages are still in flight, if the source allows.
    probing,    ///< Waits to see them settle, since the last poll failed.
    asked,      ///< Waits likewise, and is thorough.
  };

  struct Result {
    std::optional<Error> error;
    /// Rows are waiting for a writer or a sink, so poll again soon whatever the schedule says.
    bool waiting = false;
    /// The failure came after some good rows, which another poll can deliver at once.
    bool retry_at_once = false;
    /// The receiver asked to be left alone until then.
    Time retry_after{};
    /// The source was read, not only tested.
    bool polled = false;
    /// The poll stopped at a limit, and left rows for the next.
    bool backlog = false;
  };

  Poller(const Plan& plan, state::Store& store, Workers& workers, std::function<void()> alert);

  /// Tests the source and fixes its starting point, without polling.
  Result start(const Deadline& stop);
  /// Polls, and again while there is more if the source drains. During a long drain, `headway` is
  /// called now and then for as long as rows get through.
  Result poll(Mode mode, const Deadline& stop, const std::function<void()>& headway);
  /// Sends the dead letters `among` which `chosen` picks through the flow again. Counts them in
  /// `tried`.
  Result retry(const LetterNumbers& among,
               const std::function<bool(const state::DeadLetter&)>& chosen, std::int64_t& tried,
               const Deadline& stop);
  /// Lets what is in flight settle for a moment, saves what has, and lets go of the source.
  void wind_down();

  /// Its `trouble` outlasts the pages that met it, until the source has been opened again.
  Courier::View view() const;
  /// As of the last poll that reached the source, if one has.
  const std::optional<source::Condition>& condition() const { return condition_; }

 private:
  enum class Goal : std::uint8_t { room, idle };

  Result guard(Mode mode, const Deadline& stop, const std::function<void()>& work);
  void record_failure(bool was_reading);
  bool open(const Deadline& stop);
  std::unique_ptr<source::Source> start_source(const Deadline& stop) const;
  void drain(const Deadline& stop, const std::function<void()>& headway);
  source::Next poll_once(bool thorough, const Deadline& stop);
  /// In these two, `deadline` is for the marks.
  void anticipate(std::size_t rows, const Deadline& deadline);
  source::Next acknowledge(const Deadline& stop, const Deadline& deadline);
  /// If `work` runs into the transaction's timeout, later polls take fewer rows.
  void run_marks(std::size_t rows, const std::function<void()>& work);
  bool goes_on(source::Next next) const;
  /// Gives false if it is not worth waiting: the sinks are in trouble, or the source is in haste.
  /// Throws a stoppage.
  bool await(Goal goal, const Deadline& stop);
  bool is_hopeless(const Trouble& trouble) const;
  /// Whether the transaction should end now, with what is settled so far.
  bool must_yield(const Courier::View& view) const;
  /// Stops sending, marks the first rows as far as they are settled, and lets go of the source.
  std::size_t mark_in_part();
  source::Next yield(const Deadline& stop);
  void let_the_application_in(const Deadline& stop);
  [[noreturn]] void time_out(const Courier::View& view);
  void take_no_more_than(std::size_t rows);
  void let_go();

  const Plan& plan_;
  state::Store& store_;
  Workers& workers_;
  Courier courier_;
  std::unique_ptr<source::Source> source_;
  std::optional<source::Condition> condition_;
  /// Lowered when a poll has run out of time.
  std::size_t most_rows_ = SIZE_MAX;
  /// How long that poll had lasted.
  Duration too_long_{};
  /// The rows before those that stopped the last poll, which the next one takes alone.
  std::size_t good_rows_ = SIZE_MAX;
  /// It has been stopped on purpose since it last opened its source.
  bool wound_down_ = false;

  // Of the call under way.
  Mode mode_ = Mode::scheduled;
  Time began_;
  /// When the last `poll_once` began, and when the application last had a turn.
  Time reading_began_;
  Time paused_at_;
  std::size_t rows_read_ = 0;
  Result result_;
};

}  // namespace rowcall::engine
