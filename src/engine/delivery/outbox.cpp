#include "engine/delivery/outbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/confidential.hpp"
#include "core/text.hpp"
#include "engine/delivery/stream_lane.hpp"

namespace rowcall::engine {
namespace {

/// Parcels in flight for longer have their accepted messages saved, so that a crash repeats few.
constexpr Duration stall = std::chrono::milliseconds(500);

bool has_rejections(const Parcel& parcel) {
  return std::ranges::any_of(parcel.legs, [](const auto& leg) { return !leg.rejections.empty(); });
}

}  // namespace

Outbox::Outbox(const Plan& plan, state::Store& store, Workers& workers,
               const std::function<void()>& ring)
    : plan_(plan),
      store_(store),
      notary_(plan, store),
      scribe_(plan, store, [this](const state::Commit& commit) { notary_.saved(commit); }) {
  for (std::size_t leg = 0; leg < plan.sinks.size(); ++leg) {
    lanes_.push_back(plan.sinks[leg].sink->is_exactly_once()
                         ? notary_.make_lane(leg, workers, ring)
                         : std::make_unique<StreamLane>(plan, leg, store, ring));
  }
}

bool Outbox::recover(const source::Source& source, const Deadline& stop) {
  if (source.has_new_doubts()) {
    ledger_->forget_accepted();
    if (auto changes = ledger_->take_changes())
      store_.commit(plan_.name(), {.ledger = std::move(changes)});
  }
  const bool has_moved = notary_.recover(*ledger_, source, stop);
  forget_setback();
  return has_moved;
}

void Outbox::reopen() {
  ledger_.emplace(plan_, store_.ledger(plan_.name()));
  for (const auto& lane : lanes_) lane->reset();
  halted_ = false;
  stoppage_.reset();
  salvage_.clear();
  released_ = {};
}

void Outbox::add(Parcel parcel, const Deadline& deadline) {
  if (halted_ || stoppage_) return;
  parcel.number = ++parcels_added_;
  try {
    parcel.prepare(plan_, deadline);
    ledger_->recall(parcel);
    notary_.recall(parcel, deadline);
  } catch (const Error& error) {
    stoppage_ = {error};
    return;
  }
  bytes_ += parcel.bytes();
  const auto added = parcels_.insert(parcels_.end(), std::move(parcel));
  if (stop_at_bad_row(added)) return;
  for (const auto& lane : lanes_) lane->ship(*added);
}

Time Outbox::pump(bool hurry) {
  for (const auto& lane : lanes_) lane->collect();
  for (auto parcel = parcels_.begin(); parcel != parcels_.end() && !parcel->given_up; ++parcel) {
    if (!plan_.stops_at_bad_row() || stop_at_bad_row(parcel)) break;
  }
  while (!parcels_.empty() && !parcels_.front().given_up && parcels_.front().is_settled())
    settle_front();
  heed_breakdowns();

  const auto rejects_all = [&](const auto& lane) {
    return lane->rejected_in_a_row() >= plan_.pause_after();
  };
  if (!stoppage_ && std::ranges::any_of(lanes_, rejects_all)) {
    const auto first = std::ranges::find_if(parcels_, has_rejections);
    if (first != parcels_.end() && !first->is_retry()) {
      stop_at(first, bad_run_stoppage(first->casualties(plan_).back().reason, 0));
    }
  }

  // Nothing else may be read until these are all back, or it could overtake or repeat them.
  if ((halted_ || (!parcels_.empty() && parcels_.front().given_up)) &&
      std::ranges::none_of(parcels_, &Parcel::is_out)) {
    give_up();
  }
  Time next = parcels_.empty() ? Time::max() : now() + stall / 2;
  for (const auto& lane : lanes_) next = halted_ ? next : std::min(next, lane->advance(parcels_));
  note_stalled_parcels();
  sign();
  return std::min(next, scribe_.save(hurry && parcels_.empty()));
}

void Outbox::heed_breakdowns() {
  for (std::size_t leg = 0; leg < lanes_.size(); ++leg) {
    const std::optional<Error> error = lanes_[leg]->breakdown();
    if (error && !parcels_.empty() && !parcels_.front().given_up)
      stop_at(parcels_.begin(), {plan_.sinks[leg].blame(*error)});
  }
}

void Outbox::sign() {
  if (!ledger_) return;
  notary_.sign(*ledger_);
  scribe_.keep_ledger(ledger_->take_changes());
}

void Outbox::stop_at(Iterator first, Stoppage stoppage) {
  stoppage_ = std::move(stoppage);
  for (; first != parcels_.end(); ++first) {
    first->given_up = true;
    for (std::size_t leg = 0; leg < lanes_.size(); ++leg) {
      if (first->legs[leg].out > 0) lanes_[leg]->halt();
    }
  }
}

bool Outbox::stop_at_bad_row(Iterator parcel) {
  if (!plan_.stops_at_bad_row() || parcel->is_retry()) return false;
  if (parcel->records.failures.empty() && !has_rejections(*parcel)) return false;
  const Parcel::Casualty first = parcel->casualties(plan_).front();
  const std::string message =
      fmt::format("Stopped at the row with {}, as on_error is stop. {}",
                  confidential(parcel->reference(first.row)), confidential(first.reason));
  stop_at(parcel, {Error(ErrorKind::bad_setup, message), first.row});
  return true;
}

Stoppage Outbox::bad_run_stoppage(const std::string& reason, std::size_t good_rows) const {
  return {
      Error(ErrorKind::bad_setup,
            fmt::format("Paused, because {} in a row have failed, which points to a setting. {} "
                        "If the rows really are bad, raise pause_after to park them.",
                        counted(static_cast<std::int64_t>(plan_.pause_after()), "row"),
                        confidential(reason))),
      good_rows};
}

bool Outbox::pause_at_bad_run(const std::vector<Parcel::Casualty>& parked) {
  const Parcel& parcel = parcels_.front();
  if (parcel.is_retry()) return false;
  // A good row after them shows that the setting works, however many bad ones there were.
  std::optional<std::uint32_t> last_good;
  for (auto row = parcel.records.rows.rbegin(); row != parcel.records.rows.rend() && !last_good;
       ++row) {
    if (!std::ranges::binary_search(parked, *row, {}, &Parcel::Casualty::row)) last_good = *row;
  }
  std::size_t run = last_good ? 0 : ledger_->bad_run();
  const std::size_t carried = run;
  for (std::size_t i = 0; i < parked.size(); ++i) {
    run += parked[i].row > last_good && (i == 0 || parked[i].row != parked[i - 1].row) ? 1 : 0;
  }
  if (run > carried && run >= plan_.pause_after()) {
    stop_at(parcels_.begin(),
            bad_run_stoppage(parked.back().reason, last_good ? *last_good + 1 : 0));
    return true;
  }
  ledger_->set_bad_run(run);
  return false;
}

void Outbox::settle_front() {
  Parcel& parcel = parcels_.front();
  const std::vector<Parcel::Casualty> parked = parcel.casualties(plan_);
  std::vector<state::DeadLetter> letters;
  for (const Parcel::Casualty& casualty : parked) letters.push_back(parcel.dead_letter(casualty));
  // A retry only replaces a dead letter.
  const std::size_t room = parcel.is_retry() ? letters.size() : scribe_.room_for(letters);
  if (room < letters.size()) {
    stop_at(parcels_.begin(), {source::letters_full(plan_.settings), parked[room].row});
    return;
  }
  if (pause_at_bad_run(parked)) return;
  bytes_ -= parcel.bytes();
  notary_.settle(parcel, parked);
  scribe_.settle(parcel, std::move(letters));
  if (parcel.reading.wants_receipt) {
    if (!parcel.reading.supersedes_letters) ledger_->remember_parked(parcel);
    parcel.drop_bodies();
    unmarked_.splice(unmarked_.end(), parcels_, parcels_.begin());
    return;
  }
  scribe_.count(parcel.tally(parked));
  parcel.is_retry() && plan_.kind->marks_rows ? ledger_->note_retry(parcel)
                                              : ledger_->forget(parcel);
  notary_.finish(parcel, false);
  if (parcel.ends_poll) {
    scribe_.end_poll(*parcel.ends_poll);
    // Whatever else it holds was deleted or changed before it could be read again.
    if (parcel.reading.saw_all()) {
      ledger_->clear();
      notary_.catch_up();
    }
  }
  parcels_.pop_front();
}

std::vector<source::Receipt> Outbox::receipts() const {
  std::vector<source::Receipt> receipts;
  for (const Parcel& parcel : unmarked_)
    receipts.push_back(parcel.receipt(parcel.casualties(plan_)));
  return receipts;
}

void Outbox::finish(const source::Acknowledged& acknowledged) {
  if (!acknowledged.partial) ledger_->clear();
  scribe_.count(acknowledged.unseen);
  std::size_t receipt = 0;
  for (const Parcel& parcel : unmarked_) {
    scribe_.count(parcel.tally(parcel.casualties(plan_)));
    ledger_->forget(parcel);
    const bool left =
        receipt < acknowledged.unmarked.size() && !acknowledged.unmarked[receipt].empty();
    if (left) ledger_->remember(parcel, true, &acknowledged.unmarked[receipt]);
    notary_.finish(parcel, left);
    ++receipt;
  }
  unmarked_.clear();
  notary_.finish_marking(acknowledged);
}

void Outbox::note_stalled_parcels() {
  if (parcels_.empty() || now() - std::max(parcels_.front().prepared_at, noted_at_) < stall) return;
  noted_at_ = now();
  for (auto* list : {&unmarked_, &parcels_}) {
    for (Parcel& parcel : *list) {
      if (std::exchange(parcel.has_news, false)) ledger_->remember(parcel, false);
    }
  }
}

void Outbox::halt() {
  halted_ = true;
  for (const auto& lane : lanes_) lane->halt();
}

void Outbox::release(Parcel& parcel) {
  const state::Tally tally = parcel.tally({});
  scribe_.count({.accepted = tally.accepted});
  released_ += {.rows = tally.rows, .messages = tally.messages};
}

void Outbox::give_up() {
  if (auto last = trouble(); last && !last->only_silent) setback_ = std::move(last);
  halted_ = true;
  for (const auto& lane : lanes_) lane->disown();
  std::ranges::move(receipts(), std::back_inserter(salvage_));
  if (!parcels_.empty() && parcels_.front().reading.wants_receipt) {
    source::Receipt part = parcels_.front().receipt_so_far();
    if (!part.page->empty()) {
      notary_.salvage(parcels_.front(), part.page->size());
      salvage_.push_back(std::move(part));
    }
  }
  for (auto* list : {&unmarked_, &parcels_}) {
    for (Parcel& parcel : *list) {
      ledger_->remember(parcel, list == &unmarked_);
      release(parcel);
    }
    list->clear();
  }
  bytes_ = 0;
  sign();
  scribe_.save_now();
  // A parked row must not be marked unless its dead letter is safe.
  if (scribe_.has_unsaved()) salvage_.clear();
  scribe_.discard();
}

void Outbox::count_salvage(const std::vector<source::Receipt>& receipts) {
  state::Tally tally{.rows = static_cast<std::int64_t>(source::rows_in(receipts))};
  for (const source::Receipt& receipt : receipts) {
    tally.messages += plan_.encoder->per_poll() ? 1 : std::ssize(receipt.records.rows);
    tally.parked += std::ssize(receipt.records.failures);
  }
  scribe_.count(tally);
  released_ = released_ - state::Tally{.rows = tally.rows, .messages = tally.messages};
}

state::Tally Outbox::unfinished() const {
  state::Tally tally = released_;
  for (const Parcel& parcel : parcels_) {
    tally += {.rows = static_cast<std::int64_t>(parcel.rows()),
              .messages = std::ssize(parcel.batch->messages),
              .accepted = static_cast<std::int64_t>(parcel.accepted_so_far())};
  }
  return tally;
}

std::vector<SinkCounts> Outbox::sink_counts() const {
  std::vector<SinkCounts> counts;
  for (const auto& lane : lanes_)
    counts.emplace_back(lane->counts()).in_trouble = !parcels_.empty() && lane->trouble();
  return counts;
}

std::optional<Time> Outbox::oldest() const {
  const std::list<Parcel>& earliest = unmarked_.empty() ? parcels_ : unmarked_;
  return earliest.empty() ? std::nullopt : std::optional(earliest.front().prepared_at);
}

std::optional<Trouble> Outbox::trouble() const {
  std::optional<Trouble> worst = scribe_.trouble();
  for (const auto& lane : lanes_) {
    if (parcels_.empty() || (worst && !worst->only_silent)) break;
    if (auto trouble = lane->trouble()) worst = std::move(trouble);
  }
  return worst;
}

}  // namespace rowcall::engine
