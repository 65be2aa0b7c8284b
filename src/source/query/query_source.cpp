#include "source/query/query_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "db/grammar.hpp"
#include "source/marking/head_start.hpp"
#include "source/query/exactness.hpp"
#include "source/query/poll_script.hpp"
#include "source/query/query_setting.hpp"
#include "source/query/taker.hpp"

namespace rowcall::source {
namespace {

class QuerySource final : public Source {
 public:
  explicit QuerySource(const Context& context)
      : context_(context),
        query_(context.settings["query"]),
        marker_(query_, context.database.dialect()),
        taker_(context_, poll_, marker_) {}

  void open(const Deadline& deadline) override {
    const db::Dialect& dialect = context_.database.dialect();
    {
      const db::Database::Lease connection = context_.database.lease(deadline);
      poll_ = PollStatement::learn(query_["poll"], *connection, dialect, deadline);
      marker_.learn(poll_, *connection, deadline);
    }
    if (context_.settings.has("rows_per_poll") && !taker_.may_leave_rows()) {
      throw Error(
          ErrorKind::bad_setup,
          fmt::format("{}: rows_per_poll needs a poll that is a SELECT from tables, and rows that "
                      "are marked by their key, as in WHERE key IN (:key). Otherwise the rows "
                      "beyond it would be lost or never read.",
                      context_.settings["rows_per_poll"].place));
    }
    if (!poll_.columns && (context_.rehearsal || query_.has("children"))) try_the_poll(deadline);
    if (poll_.columns) {
      key_in(*poll_.columns);
      const db::Table* table = poll_.table && !poll_.shape.joins ? &*poll_.table : nullptr;
      children_ = Children::open(query_, table, *poll_.columns, *context_.database.lease(deadline),
                                 dialect, deadline);
    } else if (query_.has("children")) {
      throw Error(ErrorKind::transient,
                  "The poll gave no cursor, so its children cannot be matched yet.");
    }
    if (context_.exactly_once) require_exactness(query_, poll_, marker_);
    deliveries_.emplace(context_, deadline);
  }

  std::optional<Columns> columns(const Deadline& /*deadline*/) override {
    return children_ ? children_->columns(*poll_.columns) : poll_.columns;
  }

  void expect(const Columns& records) override { marker_.expect(*columns({}), records); }

  std::vector<Finding> check(const Deadline& deadline) override {
    using enum Finding::Level;
    marker_.require_rights(*context_.database.lease(deadline), deadline);
    std::vector<Finding> findings{
        {fine, poll_.columns
                   ? fmt::format("Connected. The poll gives {}.",
                                 join(column_names(*poll_.columns), ", "))
                   : "Connected. The poll gave no cursor, so its columns are not known yet."}};
    if (query_.has("available")) {
      findings.push_back(
          {fine, is_available(deadline) ? "The gate is open." : "The gate is shut for now."});
    }
    if (marker_.marks_early()) {
      findings.push_back(
          {fine,
           "after_poll marks the rows in the poll's own snapshot before they are sent, "
           "and is committed once they are accepted."});
    } else if (marker_.marks_by_row() || poll_.shape.changes_rows) {
      findings.push_back({fine, "A row's mark is committed once every sink has settled it."});
    } else if (poll_.is_plain()) {
      findings.push_back(
          {caution, "No statement marks the polled rows, so every poll sends all of them."});
    }
    if (context_.exactly_once && !poll_.is_plain()) {
      findings.push_back({caution,
                          "Exactly-once holds only if a poll that was rolled back gives the same "
                          "values again, which rowcall cannot test for this one."});
    }
    if (children_) {
      for (std::string& text : children_->cautions()) {
        findings.push_back({caution, std::move(text)});
      }
    }
    return findings;
  }

  void begin(const PollOptions& options) override { options_ = options; }

  Reading read(const Deadline& deadline) override {
    if (!taker_.is_open() && !take(deadline))
      return {.next = Next::nothing, .partial = may_have_missed_};
    Reading reading = taker_.harvest().next();
    reading.key_columns = reading.locator_columns = key_in(reading.page->columns());
    if (reading.locator_columns.empty()) {
      reading.locator_columns.resize(reading.page->width());
      std::iota(reading.locator_columns.begin(), reading.locator_columns.end(), 0);
    }
    reading.supersedes_letters = !marker_.takes_rows_out() || children_;
    reading.next = taker_.harvest().is_spent() ? Next::nothing : Next::page;
    if (marker_.is_foreseeable()) head_start_.note(reading);
    return reading;
  }

  std::optional<Time> transaction_ends() const override {
    return taker_.is_open() ? std::optional(taker_.transaction().ends()) : std::nullopt;
  }

  Haste haste() const override {
    // Only a mark that is proven to reach no other row can be made for some rows alone.
    if (!taker_.may_leave_rows() || !marker_.is_exact()) return {};
    return {poll_.shape.locks_rows, !context_.database.dialect().idioms().has_row_locks()};
  }

  void anticipate(const AwaitReceipts& await, const Deadline& stop) override {
    const Deadline deadline = taker_.transaction().bound(stop);
    Marker::Marks marks;
    const auto mark_ahead = [&](std::span<const Receipt> guesses) {
      marks = marker_.mark(taker_.transaction(), guesses, taker_.is_partial(), deadline);
    };
    const std::vector<Receipt> receipts =
        head_start_.run(taker_.transaction(), mark_ahead, await, deadline);
    if (receipts.empty()) return;
    marker_.require_polled_keys(receipts);
    marked_ahead_ = std::move(marks);
  }

  Acknowledged acknowledge(std::span<const Receipt> receipts, const Deadline& stop) override {
    const Deadline deadline = taker_.transaction().bound(stop);
    const Marker::Marks marks = mark(receipts, deadline);
    Acknowledged done{.unmarked = decltype(done.unmarked)(receipts.size()),
                      .partial = taker_.was_cut_short(),
                      .met_limit = taker_.met_limit()};
    std::vector<Hash> left;
    std::vector<Hash> marked;
    std::size_t number = 0;
    for (std::size_t receipt = 0; receipt < receipts.size(); ++receipt) {
      for (std::uint32_t row = 0; row < receipts[receipt].page->size(); ++row, ++number) {
        const Fate fate = marks.overreach ? Fate::left : marks.fates[number];
        changed_ += fate == Fate::changed ? 1 : 0;
        if (fate == Fate::changed) continue;
        (fate == Fate::left ? left : marked).push_back(taker_.harvest().hashes()[receipt][row]);
        if (fate == Fate::left) done.unmarked[receipt].push_back(row);
      }
    }
    if (marker_.is_empty() && poll_.is_plain()) {
      taker_.transaction().commit(deadline);  // It marks nothing, so its outcome does not matter.
    } else if (!marks.overreach) {
      deliveries_->commit(taker_.transaction(), marked, deadline);
    }
    done.is_pending = [this](std::uint64_t place) { return deliveries_->find(place) != 0; };
    if (number < taker_.harvest().rows() && haste().any()) {
      taker_.release();
      deliveries_->retire_only(marked);
      return done;
    }
    const bool partial = taker_.is_partial();
    if (!marked.empty() && marker_.takes_rows_out())
      done.next = done.partial ? Next::rest : Next::backlog;
    if (marks.overreach) done.next = Next::rest;
    if (marked.size() != number) last_digest_.reset();
    const bool is_blocked = partial && left.size() == number && !marks.overreach;
    note_unmarked(left.size(), marks.fault, is_blocked);
    last_marked_ = std::move(marked);
    taker_.allow_for(receipts);
    taker_.release();
    done.partial |=
        deliveries_->retire(left, partial, options_.continues && done.next != Next::nothing);
    return done;
  }

  Reading revive(const state::DeadLetter& letter, const Deadline& deadline) override {
    // A doubt that stayed new would have the engine forget this retry too.
    deliveries_->save();
    Page page = Page::unpack(letter.content);
    if (lacks_children(page, 0) && children_) {
      return marker_.leaves_incomplete_rows() ? Reading{} : with_children_anew(page, deadline);
    }
    // The columns of today say more than a dead letter keeps, such as the shape of children.
    if (auto known = columns(deadline);
        known && column_names(*known) == column_names(page.columns())) {
      page.relabel(std::make_shared<const Columns>(std::move(*known)));
    }
    Reading reading{.key_columns = key_in(page.columns())};
    reading.page = std::make_shared<Page>(std::move(page));
    return reading;
  }

  std::uint64_t newest_version() const override { return deliveries_->newest(); }
  bool has_new_doubts() const override { return deliveries_->has_new_doubts(); }

  Condition condition() const override {
    Condition condition{.fault = fault_};
    condition.figures = {{"unmarked_rows", unmarked_}, {"changed_before_marking", changed_}};
    if (fault_.empty() && !poll_.is_plain() && repeats_ >= 2) {
      condition.fault =
          "The poll keeps giving the same rows after they have been marked. Does the "
          "marking statement change what the poll tests?";
    }
    return condition;
  }

 private:
  std::vector<std::size_t> key_in(const Columns& columns) const {
    return query_.has("key") ? require_columns(columns, query_["key"].names(), "The poll")
                             : poll_.key_in(columns);
  }

  bool is_available(const Deadline& deadline) const {
    return !query_.has("available") || gate_is_open(query_["available"], poll_.syntax(),
                                                    *context_.database.lease(deadline), deadline);
  }

  /// A cursor's columns are known only once it is open, so the poll is run and rolled back.
  void try_the_poll(const Deadline& deadline) {
    const Transaction transaction(context_.database, db::Transaction::write,
                                  timeout_of(query_, context_.interval), deadline);
    const Harvest harvest(transaction, poll_, poll_.sql, 1, 1, deadline);
    if (!harvest.columns().empty()) poll_.columns = harvest.columns();
  }

  Reading with_children_anew(const Page& parked, const Deadline& deadline) const {
    const std::vector<std::size_t> own =
        require_columns(parked.columns(), column_names(*poll_.columns), "The parked row");
    const Transaction snapshot(context_.database, db::Transaction::read_snapshot,
                               timeout_of(query_, context_.interval), deadline);
    Families family =
        children_->attach(parked.pick(own, std::make_shared<const Columns>(*poll_.columns)),
                          snapshot.connection(), deadline);
    snapshot.dialect().idioms().confirm_snapshot(snapshot.connection(), deadline);
    return {.page = std::make_shared<Page>(std::move(family.page)),
            .key_columns = key_in(*poll_.columns),
            .failures = std::move(family.failures)};
  }

  Marker::Marks mark(std::span<const Receipt> receipts, const Deadline& deadline) {
    head_start_.learn(receipts);
    if (context_.per_poll) note_delivered(receipts);
    if (marked_ahead_) return *std::exchange(marked_ahead_, std::nullopt);
    Marker::Marks marks;
    if (!receipts.empty())
      marks = marker_.mark(taker_.transaction(), receipts, taker_.is_partial(), deadline);
    if (!marks.overreach) return marks;
    if (!taker_.was_cut_short()) {
      throw refusal(
          fmt::format(
              "Marking the rows that were read would also mark {} that were not, so it was undone.",
              grouped(*marks.overreach)),
          poll_);
    }
    taker_.take_all();
    return marks;
  }

  /// A message of many rows gets another id once some of them are marked, so the engine could not
  /// tell that it has sent the others.
  void note_delivered(std::span<const Receipt> receipts) {
    for (const Target& target : targets_of(receipts)) {
      if (target.failure == nullptr)
        deliveries_->note_delivered(taker_.harvest().hashes()[target.receipt][target.row]);
    }
    deliveries_->save();
  }

  /// Gives false if there is nothing to send.
  bool take(const Deadline& deadline) {
    const bool available = is_available(deadline);
    if (available)
      taker_.take(children_.get(), options_.most_rows, deliveries_->awaits_rows(), deadline);
    if (!taker_.is_open() || taker_.harvest().rows() == 0) {
      // A procedure may have done something worth keeping although it gave no rows.
      if (taker_.is_open() && !context_.rehearsal) taker_.transaction().commit(deadline);
      taker_.release();
      // Rows that it could not see may still be waiting, and must keep their ids.
      may_have_missed_ = !available || poll_.shape.locks_rows;
      if (available || !context_.exactly_once) {
        deliveries_->retire({}, may_have_missed_);
      } else {
        deliveries_->retire_doubts();  // The gate was open for those rows, so they have gone.
      }
      note_unmarked(0, {}, false);
      last_digest_.reset();
      repeats_ = 0;
      return false;
    }
    const Hash digest = taker_.harvest().digest();
    const bool is_repeat = std::exchange(last_digest_, digest) == digest;
    repeats_ = is_repeat && !marker_.is_empty() ? repeats_ + 1 : 0;
    if (taker_.harvest().has_any(last_marked_)) marker_.doubt();
    if (is_repeat && options_.continues && !poll_.shape.changes_rows) {
      // Draining would never end.
      may_have_missed_ = true;
      taker_.release();
      return false;
    }
    // Without a key, a row that goes back to values that were sent would pass for a repeat.
    const std::vector<std::size_t> key = key_in(taker_.harvest().columns());
    taker_.harvest().number(*deliveries_, key.empty() ? marker_.key() : key, context_);
    return true;
  }

  void note_unmarked(std::size_t rows, const std::string& fault, bool is_blocked) {
    unmarked_ = rows;
    taker_.allow_for(rows);
    fault_.clear();
    if (!fault.empty()) {
      fault_ = fmt::format(
          "{} So {} unmarked, and not sent again while unchanged.", fault,
          rows == 1 ? "1 row is" : counted(static_cast<std::int64_t>(rows), "row") + " are");
    } else if (is_blocked) {
      fault_ =
          "No row of this poll could be marked, and later rows wait behind them. They are locked "
          "by "
          "the application, or were parked for their size and so stay in the table.";
    }
  }

  Context context_;
  const Settings& query_;
  PollStatement poll_;
  Marker marker_;
  std::unique_ptr<Children> children_;
  std::optional<Deliveries> deliveries_;
  Taker taker_;
  HeadStart head_start_;
  std::optional<Marker::Marks> marked_ahead_;

  PollOptions options_;
  /// Of the last poll that sent nothing.
  bool may_have_missed_ = false;
  /// Of the last poll, if all its rows were marked; and how often that has come in a row.
  std::optional<Hash> last_digest_;
  int repeats_ = 0;
  /// The rows that the last poll marked.
  std::vector<Hash> last_marked_;
  std::size_t unmarked_ = 0;
  std::int64_t changed_ = 0;
  std::string fault_;
};

void validate_query(const Settings& source, const db::Dialect& dialect) {
  const Settings& query = source["query"];
  if (query.has("available")) PollScript::of(query["available"], dialect.grammar().syntax);
  const Marker marker(query, dialect);
}

}  // namespace

Kind query_kind() {
  return {.setting = query_setting(),
          .drains_by_default = false,
          .marks_rows = true,
          .validate = validate_query,
          .make = [](const Context& context) -> std::unique_ptr<Source> {
            return std::make_unique<QuerySource>(context);
          }};
}

}  // namespace rowcall::source
