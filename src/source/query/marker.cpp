#include "source/query/marker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "db/grammar.hpp"
#include "source/query/poll_script.hpp"

namespace rowcall::source {

Marker::Marker(const Settings& query, const db::Dialect& dialect)
    : dialect_(dialect),
      after_row_(AfterStatement::parse(query["after_row"], query["bind"], dialect)),
      after_failure_(AfterStatement::parse(query["after_failure"], query["bind"], dialect)),
      after_poll_(AfterStatement::parse(
          PollScript::of(query["poll"], dialect.grammar().syntax).rest, query["bind"], dialect)) {
  std::ranges::move(AfterStatement::parse(query["after_poll"], query["bind"], dialect),
                    std::back_inserter(after_poll_));
}

bool Marker::touches(const AfterStatement& statement, db::Connection& connection,
                     const Deadline& deadline) const {
  if (PollStatement::can_describe(statement.shape(), poll_->syntax()))
    statement.check(connection, deadline);
  return poll_->is_touched_by(statement.text(), connection, deadline);
}

void Marker::add_step(const AfterStatement& statement, bool for_sound, db::Connection& connection,
                      const Deadline& deadline) {
  Marking::Step step{&statement, for_sound, true, touches(statement, connection, deadline)};
  if (step.touches_poll && !statement.has_parameters() && statement.shape().changes_rows) {
    throw refusal(statement.label() +
                      " has no parameter, so it would also mark rows that were not delivered.",
                  *poll_);
  }
  if (step.touches_poll) step.aim = Aim::of(statement, *poll_, connection, dialect_, deadline);
  step.set_form = SetForm::of(statement, step.aim.is_exact, connection, dialect_, deadline);
  exact_ &= !step.touches_poll || step.aim.is_exact;
  by_row_ |= step.touches_poll && for_sound && statement.has_parameters();
  steps_.push_back(std::move(step));
}

void Marker::learn(const PollStatement& poll, db::Connection& connection,
                   const Deadline& deadline) {
  poll_ = &poll;
  for (const AfterStatement& statement : after_row_)
    add_step(statement, true, connection, deadline);
  for (const AfterStatement& statement : after_failure_)
    add_step(statement, false, connection, deadline);
  const std::size_t row_steps = steps_.size();
  bool sweeps = false;
  for (const AfterStatement& statement : after_poll_) {
    if (statement.has_parameters()) {
      add_step(statement, true, connection, deadline);
      continue;
    }
    auto& bare = steps_.size() == row_steps ? opening_ : closing_;
    sweeps |= bare.emplace_back(&statement, touches(statement, connection, deadline)).touches_poll;
  }
  if (steps_.size() == row_steps) std::swap(opening_, closing_);
  exact_ &= !sweeps;

  // An `after_failure` that only keeps a log leaves the marking to the other statements.
  const bool failure_marks = std::ranges::any_of(
      steps_, [](const auto& step) { return !step.for_sound && step.touches_poll; });
  for (Marking::Step& step : steps_) {
    step.for_parked =
        !step.for_sound || after_failure_.empty() || (step.touches_poll && !failure_marks);
  }
  if (sweeps && !by_row_) {
    std::ranges::move(std::exchange(closing_, {}), std::back_inserter(opening_));
    sweep_.emplace(std::exchange(opening_, {}), poll, connection, dialect_, deadline);
  }
  foreseeable_ = takes_only_polled_keys();
  doubt();
}

void Marker::require_rights(db::Connection& connection, const Deadline& deadline) const {
  for (const auto* statements : {&after_row_, &after_failure_, &after_poll_}) {
    for (const AfterStatement& statement : *statements) {
      try {
        dialect_.idioms().require_rights(connection, statement.text(), statement.bindings().size(),
                                         deadline);
      } catch (const Error& error) {
        throw error.within(statement.label());
      }
    }
  }
}

void Marker::expect(const Columns& rows, const Columns& records) const {
  for (const Marking::Step& step : steps_) {
    for (const Binding& binding : step.statement->bindings())
      binding.check(rows, records, step.statement->label());
  }
}

const AfterStatement* Marker::user_of_answers() const {
  for (const Marking::Step& step : steps_) {
    if (std::ranges::any_of(step.statement->bindings(), &Binding::is_answer)) return step.statement;
  }
  return nullptr;
}

void Marker::mark_early(const Transaction& transaction, const Harvest& harvest,
                        const Deadline& deadline) {
  if (sweep_) doubts_ = sweep_->run(transaction, harvest, deadline);
}

void Marker::run_bare(std::span<const Sweep::Step> steps, const Transaction& transaction,
                      std::size_t rows, const Deadline& deadline) const {
  for (const Sweep::Step& step : steps) {
    const std::int64_t changed = step.statement->run_once(transaction, deadline);
    // A poll that cannot be run again leaves only the count to go by.
    if (!step.touches_poll || poll_->is_plain() || std::cmp_less_equal(changed, rows)) continue;
    throw refusal(fmt::format("{} would change {}, but the poll read only {}, so it was undone.",
                              step.statement->label(), counted(changed, "row"), rows),
                  *poll_);
  }
}

bool Marker::takes_only_polled_keys() const {
  const auto takes_only_keys = [&](const Marking::Step& step) {
    const std::vector<Binding>& bindings = step.statement->bindings();
    const auto is_polled = [&](const AfterStatement::Key& key) {
      return bindings[key.parameter].column_in(*poll_->columns) == key.column;
    };
    return !step.for_sound || (step.aim.is_exact && step.aim.keys.size() == bindings.size() &&
                               std::ranges::all_of(step.aim.keys, is_polled));
  };
  return by_row_ && exact_ && opening_.empty() && closing_.empty() && poll_->is_plain() &&
         poll_->beneath.size() == 1 && std::ranges::all_of(steps_, takes_only_keys);
}

void Marker::require_polled_keys(std::span<const Receipt> receipts) const {
  const auto is_as_polled = [](const Receipt& each) { return each.records.page == each.page; };
  if (std::ranges::all_of(receipts, is_as_polled)) return;
  const std::vector<Target> targets = targets_of(receipts);
  for (const Marking::Step& step : steps_) step.statement->values(receipts, targets, step.aim.keys);
}

std::vector<std::size_t> Marker::key() const {
  std::vector<std::size_t> columns;
  for (const Marking::Step& step : steps_) {
    for (const AfterStatement::Key& key : step.aim.keys) columns.push_back(key.column);
  }
  return columns;
}

Marker::Marks Marker::mark(const Transaction& transaction, std::span<const Receipt> receipts,
                           bool partial, const Deadline& deadline) {
  const std::vector<Target> targets = targets_of(receipts);
  Marking marking(transaction, steps_, receipts, targets, deadline);
  const Audit audit(*poll_, transaction, receipts, deadline);
  const bool counts = poll_->is_plain() && !exact_ && partial;
  const bool rechecks = poll_->is_plain() && (counts || doubts_);
  // Where reading locks, or only one may write, nothing that was read can have changed.
  bool compares = poll_->is_plain() && poll_->beneath.size() > 1 && !key().empty() &&
                  dialect_.idioms().has_row_locks() && dialect_.grammar().row_lock.empty();
  const std::int64_t pending =
      counts ? poll_->count_pending(transaction.connection(), deadline) : 0;

  std::vector<std::uint32_t> staying;
  std::int64_t overreach = 0;
  const auto mark_all = [&] {
    run_bare(opening_, transaction, targets.size(), deadline);
    marking.run();
    run_bare(closing_, transaction, targets.size(), deadline);
    if (std::exchange(compares, false)) {
      const std::vector<std::uint32_t> changed = audit.changed_since(key());
      if (marking.spare(changed, Fate::changed)) return false;
    }
    if (rechecks) staying = audit.still_polled();
    if (!counts) return true;
    const std::int64_t gone = pending - poll_->count_pending(transaction.connection(), deadline);
    overreach = gone - (std::ssize(targets) - std::ssize(staying));
    // Behind a limit inside brackets the count sees nothing, so every further change is in doubt.
    if (poll_->has_inner_limit() && !poll_->shape.aggregates)
      overreach = std::max(overreach, marking.excess());
    return overreach <= 0;
  };
  if (!counts && !compares) {
    mark_all();
  } else {
    while (!transaction.attempt(mark_all, deadline)) {
      // The limit may only have cut the last group of rows in two.
      if (overreach > 0 && !marking.spare_last_group()) return {.overreach = overreach};
    }
  }
  marking.note_staying(staying);
  doubts_ = by_row_ && !marking.fault().empty();
  return {marking.fates(), marking.fault()};
}

}  // namespace rowcall::source
