#include "source/events/events_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/confidential.hpp"
#include "core/text.hpp"
#include "db/idioms.hpp"
#include "source/events/events_setting.hpp"
#include "source/events/haul.hpp"
#include "source/events/marks.hpp"
#include "source/marking/head_start.hpp"

namespace rowcall::source {
namespace {

class EventsSource final : public Source {
 public:
  explicit EventsSource(Context context)
      : context_(std::move(context)), events_(context_.settings["events"]) {}

  void open(const Deadline& deadline) override {
    deliveries_.emplace(context_, deadline);
    const db::Database::Lease connection = context_.database.lease(deadline);
    const Access access{*connection, dialect(), deadline};
    queue_.emplace(events_, context_.rehearsal, access);
    objects_.emplace(events_, access);
    marks_.emplace(events_, access);
  }

  std::optional<Columns> columns(const Deadline& /*deadline*/) override {
    return *objects_->columns();
  }

  std::vector<Finding> check(const Deadline& deadline) override {
    const db::Database::Lease connection = context_.database.lease(deadline);
    const Access access{*connection, dialect(), deadline};
    marks_->require_rights(access);
    std::vector<Finding> findings = queue_->findings(access);
    // A poll needs a second connection, for its snapshot.
    if (queue_->has_rivals()) context_.database.lease(deadline);
    for (std::string& text : objects_->cautions())
      findings.push_back({Finding::Level::caution, std::move(text)});
    return findings;
  }

  void begin(const PollOptions& options) override {
    options_ = options;
    has_leftovers_ |= options.thorough;
  }

  Reading read(const Deadline& stop) override {
    if (!haul_) take(stop);
    if (haul_) {
      Reading reading = haul_->next();
      if (!marks_->has_own_statements()) head_start_.note(reading);
      return reading;
    }
    // Behind the user's own poll, no survey can tell whether events are locked.
    const bool awaits = deliveries_->retire({}, met_rival_ || events_["statements"].has("poll"));
    return {.next = has_leftovers_ ? Next::backlog
                    : met_rival_   ? Next::held
                                   : Next::nothing,
            .partial = awaits};
  }

  std::optional<Time> transaction_ends() const override {
    return transaction_ ? std::optional(transaction_->ends()) : std::nullopt;
  }

  Haste haste() const override { return {true, !queue_->has_rivals()}; }

  void anticipate(const AwaitReceipts& await, const Deadline& stop) override {
    const Deadline deadline = transaction_->bound(stop);
    const auto finish = [&](std::span<const Receipt> guesses) {
      marks_->finish(settle(guesses).done, access(deadline));
    };
    finished_ahead_ = !head_start_.run(*transaction_, finish, await, deadline).empty();
  }

  Acknowledged acknowledge(std::span<const Receipt> receipts, const Deadline& stop) override {
    const Deadline deadline = transaction_->bound(stop);
    Haul::Settlement settlement = settle(receipts);
    head_start_.learn(receipts);
    if (!std::exchange(finished_ahead_, false)) marks_->finish(settlement.done, access(deadline));
    marks_->fail(settlement.failed, std::move(settlement.reasons), *transaction_, deadline);
    require_headway(settlement, access(deadline));
    const state::Tally unseen = record_unseen(settlement);
    const std::size_t rows = rows_in(receipts);
    deliveries_->commit(*transaction_, haul_->hashes(rows), deadline);

    if (rows < haul_->rows()) {
      transaction_.reset();
      deliveries_->retire_only(haul_->hashes(rows));
      return {};
    }
    const bool is_partial = haul_->is_partial();
    Acknowledged done{
        .partial = is_partial || met_rival_, .met_limit = is_partial, .unseen = unseen};
    done.is_pending = [this](std::uint64_t place) { return deliveries_->find(place) != 0; };
    if (is_partial || has_leftovers_) {
      done.next = was_cut_short_ && is_partial ? Next::rest : Next::backlog;
    } else if (met_rival_) {
      done.next = Next::held;
    }
    transaction_.reset();
    // A claim passes over locked events unnoticed, such as those of an instance that has crashed.
    done.partial |= deliveries_->retire(haul_->hashes_left(), done.partial || queue_->has_rivals(),
                                        options_.continues && is_partial);
    haul_.reset();
    return done;
  }

  Reading revive(const state::DeadLetter& letter, const Deadline& stop) override {
    const Page parked = Page::unpack(letter.content);
    const Page event = parked.pick(std::array<std::size_t, 4>{Objects::event_id, Objects::object,
                                                              Objects::object_key, Objects::verb},
                                   std::make_shared<const Columns>(4));
    Transaction transaction(context_.database, db::Transaction::write, timeout(), stop);
    const Deadline deadline = transaction.bound(stop);
    const bool exists =
        marks_->set_back({&event, 0}, {transaction.connection(), dialect(), deadline});
    transaction.commit(deadline);
    if (exists) return {};
    return {.page = std::make_shared<Page>(Page::unpack(letter.content)),
            .failures = {{0, "The event is no longer in its table, so it cannot be set back."}}};
  }

  std::uint64_t newest_version() const override { return deliveries_->newest(); }
  bool has_new_doubts() const override { return deliveries_->has_new_doubts(); }

  Condition condition() const override {
    Condition condition{
        .fault = survey_.fault,
        .held_by = met_rival_ ? "another worker, or a transaction that has locked an event" : "",
        .figures = {{"merged_events", merged_},
                    {"obsolete_events", obsolete_},
                    {"missing_rows", missing_},
                    {"future_events", survey_.future}}};
    if (survey_.wait) {
      condition.figures["next_event_in_seconds"] =
          std::chrono::ceil<std::chrono::seconds>(*survey_.wait).count();
    }
    return condition;
  }

 private:
  const db::Dialect& dialect() const { return context_.database.dialect(); }
  Duration timeout() const { return timeout_of(events_, context_.interval); }
  const Deliveries* earlier() const { return context_.exactly_once ? &*deliveries_ : nullptr; }
  Access access(const Deadline& deadline) const {
    return {transaction_->connection(), dialect(), deadline};
  }

  Haul::Settlement settle(std::span<const Receipt> receipts) const {
    return haul_->settle(receipts, events_["missing_row"].text == "skip");
  }

  /// Gives the deadline for its calls.
  Deadline begin_transaction(const Deadline& stop) {
    // The user's poll may lock what it reads, even in a rehearsal.
    const bool writes = !context_.rehearsal || events_["statements"].has("poll");
    transaction_.reset();
    transaction_.emplace(context_.database,
                         writes ? db::Transaction::write : db::Transaction::read_snapshot,
                         timeout(), stop);
    return transaction_->bound(stop);
  }

  /// Sets `haul_` and leaves the transaction open, unless there is nothing to do.
  void take(const Deadline& stop) {
    has_leftovers_ = has_leftovers_ && !context_.rehearsal && sweep(stop);

    // Without an index a claim costs the same however few it takes.
    const std::size_t asked =
        rows_per_poll(context_.settings, queue_->lacks_index() ? 20'000 : 4000);
    const std::size_t most = std::min({asked, options_.most_rows, rows_that_fit_});
    Deadline deadline = begin_transaction(stop);
    met_rival_ = false;
    Claim claim = claim_free_objects(most, deadline, stop);
    const bool wants_survey = !claim.is_partial || deliveries_->awaits_rows();
    if (claim.claimed.empty() || (wants_survey && now() >= next_survey_)) {
      survey_ = queue_->survey(access(deadline));
      // If the database's clock was set back, events that have been sent may be among these.
      deliveries_->set_patient(survey_.future > 0);
      next_survey_ = now() + std::chrono::seconds(10);
    }
    if (claim.claimed.empty() && !met_rival_ && survey_.due > 0) {
      // Unless they have only just come, someone holds them.
      claim = claim_free_objects(most, deadline, stop);
      met_rival_ |= claim.claimed.empty();
    }
    if (claim.claimed.empty()) {
      transaction_.reset();
      // Two workers that gave way to each other must not try again in step.
      if (met_rival_)
        stop.sleep(Duration(Hash{}.with(now().time_since_epoch().count()).low % 50'000));
      return;
    }

    queue_->require_known_names(
        claim, static_cast<std::size_t>(context_.settings["pause_after"].integer()),
        access(deadline));
    read_objects(std::move(claim), deadline);
    haul_->explain_gone(*queue_, access(deadline));
    rows_that_fit_ = haul_->is_whole() ? std::max(rows_that_fit_, 2 * most) : haul_->taken();
    haul_->number(*deliveries_, context_);
    was_cut_short_ = most < asked || !haul_->is_whole();
  }

  /// Claims events of objects that nobody else holds. A new transaction renews `deadline`.
  Claim claim_free_objects(std::size_t most, Deadline& deadline, const Deadline& stop) {
    std::vector<std::string> passed;
    while (true) {
      const std::size_t passed_before = passed.size();
      Claim claim = queue_->claim(most, access(deadline), passed);
      while (!queue_->complete(claim, passed, earlier(), access(deadline))) {
        met_rival_ = true;
        deadline = begin_transaction(stop);
        queue_->reclaim(claim, access(deadline));
      }
      // The events of held objects may fill the head of the queue.
      if (!claim.claimed.empty() || !claim.is_partial || passed.size() == passed_before)
        return claim;
    }
  }

  bool sweep(const Deadline& stop) {
    const Deadline deadline = begin_transaction(stop);
    const bool more = marks_->sweep(access(deadline));
    transaction_->commit(deadline);
    return more;
  }

  /// The snapshot starts once the events are locked, so that it holds every change that they
  /// report. The poll's own transaction has none, lest workers conflict over each other's events.
  /// Nor does it touch the objects' tables, whose locks it would keep while the sinks work.
  void read_objects(Claim claim, const Deadline& deadline) {
    constexpr std::size_t page_bytes = std::size_t{512} << 10U;
    constexpr std::size_t most_bytes = std::size_t{8} << 20U;
    const auto read = [&](db::Connection& connection) {
      const Access snapshot{connection, dialect(), deadline};
      objects_->refresh(claim.claimed, snapshot);
      haul_.emplace(std::move(claim), *objects_, earlier(), snapshot);
      haul_->read_objects(context_.per_poll ? SIZE_MAX : page_bytes, most_bytes, snapshot);
    };
    if (!queue_->has_rivals()) {
      read(transaction_->connection());
      return;
    }
    const db::Database::Lease connection = context_.database.lease(deadline);
    connection->begin(db::Transaction::read_snapshot, deadline);
    read(*connection);
    dialect().idioms().confirm_snapshot(*connection, deadline);
    connection->commit(deadline);
  }

  /// The user's statements may leave events in the poll, which would then be sent without end.
  void require_headway(const Haul::Settlement& settlement, const Access& access) {
    if (!marks_->has_own_statements() && !events_["statements"].has("poll")) return;
    const Claim next = queue_->claim(1, access);
    if (next.claimed.empty()) return;
    const Value id = next.claimed.front()[Role::id];
    const auto is_next = [&](const Event& event) { return event[Role::id] == id; };
    if (std::ranges::none_of(settlement.done, is_next) &&
        std::ranges::none_of(settlement.failed, is_next))
      return;
    throw Error(ErrorKind::bad_setup,
                fmt::format("{}: Event {} is still polled after it was marked, so the marks were "
                            "rolled back. Do the statements change what the poll tests?",
                            events_["statements"].place, confidential(display(id))));
  }

  /// Does for events without a row what the engine does for rows. Missing rows and unknown object
  /// names are parked here, lest they count towards `pause_after` and hold good events back.
  state::Tally record_unseen(Haul::Settlement& settlement) {
    merged_ += settlement.merged;
    obsolete_ += settlement.obsolete;
    missing_ += settlement.missing;
    if (settlement.unseen.empty()) return {};
    state::Commit commit{.parked = std::move(settlement.letters)};
    state::Tally tally;
    tally.rows = settlement.obsolete + settlement.missing + settlement.unknown;
    tally.parked = std::ssize(commit.parked);
    tally.filtered = tally.rows - tally.parked;
    const state::Summary summary = context_.store.summary(context_.name());
    if (letters_that_fit(context_.settings, summary.dead_letter_bytes, commit.parked) <
        commit.parked.size()) {
      throw letters_full(context_.settings);
    }
    if (summary.dead_letters > 0) {
      for (const Event& event : settlement.unseen)
        commit.revived.push_back(event_locator(event[Role::id]));
    }
    if (!commit.empty()) context_.store.commit(context_.name(), commit);
    return tally;
  }

  Context context_;
  const Settings& events_;
  std::optional<Queue> queue_;
  std::optional<Objects> objects_;
  std::optional<EventMarks> marks_;
  std::optional<Deliveries> deliveries_;

  PollOptions options_;
  std::optional<Transaction> transaction_;
  std::optional<Haul> haul_;
  HeadStart head_start_;
  bool finished_ahead_ = false;
  std::size_t rows_that_fit_ = SIZE_MAX;
  bool was_cut_short_ = false;
  /// Events may be marked as processed that should be gone.
  bool has_leftovers_ = true;
  /// The last poll left objects to another worker.
  bool met_rival_ = false;
  Survey survey_;
  /// While events keep coming, the survey is repeated only now and then.
  Time next_survey_;
  std::int64_t merged_ = 0;
  std::int64_t obsolete_ = 0;
  std::int64_t missing_ = 0;
};

}  // namespace

Kind events_kind() {
  return {.setting = events_setting(),
          .marks_rows = true,
          .validate = validate_events,
          .make = [](const Context& context) -> std::unique_ptr<Source> {
            return std::make_unique<EventsSource>(context);
          }};
}

}  // namespace rowcall::source
