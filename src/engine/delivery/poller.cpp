#include "engine/delivery/poller.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/confidential.hpp"
#include "core/text.hpp"
#include "engine/delivery/reprieve.hpp"

namespace rowcall::engine {

using namespace std::chrono_literals;
using source::Next;

namespace {

/// How long a source keeps a whole database from its application, if it can help it.
constexpr Duration longest_lock = 1s;

Error timeout_error(const std::string& when) {
  return {
      ErrorKind::transient,
      fmt::format(
          "The poll reached its timeout {}, and was rolled back. Those are not sent again while "
          "the rows can be marked. If this keeps happening, raise 'timeout' or poll fewer rows.",
          when),
      "timeout"};
}

}  // namespace

Poller::Poller(const Plan& plan, state::Store& store, Workers& workers, std::function<void()> alert)
    : plan_(plan),
      store_(store),
      workers_(workers),
      courier_(plan, store, workers, std::move(alert)) {}

Courier::View Poller::view() const {
  Courier::View view = courier_.view();
  if (!view.trouble) view.trouble = view.setback;
  return view;
}

Poller::Result Poller::guard(Mode mode, const Deadline& stop, const std::function<void()>& work) {
  mode_ = mode;
  began_ = paused_at_ = now();
  rows_read_ = 0;
  result_ = {};
  try {
    if (open(stop)) work();
    if (source_) condition_ = source_->condition();
  } catch (const Error& error) {
    result_.error = error;
  } catch (const std::exception& failure) {
    result_.error = Error(ErrorKind::bad_setup,
                          fmt::format("Internal error: {}", confidential(failure.what())));
  }
  // A stop leaves the pages in flight to `wind_down`.
  if (result_.error &&
      (result_.error->kind() != ErrorKind::cancelled || (source_ && source_->transaction_ends()))) {
    try {
      if (source_ && source_->transaction_ends() && source_->haste().shares_table) mark_in_part();
    } catch (const Error&) {
      result_.retry_at_once = false;  // The first error says more, and the ledger has the rows.
    }
    const bool was_reading = source_ && !source_->transaction_ends();
    let_go();
    if (result_.error->kind() != ErrorKind::cancelled) record_failure(was_reading);
  }
  // A source that could not even be opened has not shown that it works again.
  if (result_.waiting && (mode == Mode::asked || !source_) && !result_.error) {
    if (const auto trouble = courier_.view().trouble) result_.error = trouble->error;
  }
  return result_;
}

void Poller::record_failure(bool was_reading) {
  const Courier::View view = courier_.await_idle(200ms);
  // A stoppage drops notes that the source may just have been about to read.
  if (was_reading && view.stoppage) result_.error = view.stoppage->error;
  if (view.busy) return;
  courier_.with_outbox([&](Outbox& outbox) {
    outbox.end_poll(began_, result_.error->what());
    outbox.forget_setback();  // It would hide this newer error.
  });
}

void Poller::let_go() {
  // Pages that were read in a transaction must not outlive it. Others are still good.
  if (source_ && source_->transaction_ends()) courier_.halt();
  source_.reset();
}

bool Poller::open(const Deadline& stop) {
  if (source_) return true;
  if (!await(Goal::idle, stop)) return false;
  courier_.with_outbox([&](Outbox& outbox) {
    outbox.give_up();
    outbox.reopen();
    if (std::exchange(wound_down_, false)) outbox.stand_down();
  });
  // The starting point is fixed first, even if an exactly-once sink cannot be reached.
  auto source = start_source(stop);
  bool has_moved = false;
  courier_.with_outbox([&](Outbox& outbox) { has_moved = outbox.recover(*source, stop); });
  source_ = has_moved ? start_source(stop) : std::move(source);
  return true;
}

std::unique_ptr<source::Source> Poller::start_source(const Deadline& stop) const {
  auto source = plan_.make_source(store_, false);
  source->open(stop);
  plan_.fit(*source, stop);
  source->start(stop);
  return source;
}

Poller::Result Poller::start(const Deadline& stop) {
  return guard(Mode::probing, stop, [] {});
}

Poller::Result Poller::poll(Mode mode, const Deadline& stop, const std::function<void()>& headway) {
  // A bad row is reported only once the good rows before it are through.
  do {
    guard(mode, stop, [&] { drain(stop, headway); });
  } while (result_.retry_at_once && result_.error->kind() != ErrorKind::transient);
  return result_;
}

void Poller::drain(const Deadline& stop, const std::function<void()>& headway) {
  std::int64_t rows_done = courier_.view().done.rows;
  Time looked_at = began_;
  Next next = poll_once(mode_ == Mode::asked, stop);
  for (; goes_on(next); next = poll_once(false, stop)) {
    if (now() - looked_at < 200ms) continue;
    looked_at = now();
    const Courier::View view = courier_.view();
    if (view.stoppage || std::exchange(rows_done, view.done.rows) == view.done.rows) continue;
    if (source_) condition_ = source_->condition();
    headway();
  }
  result_.polled = true;
  result_.waiting |= next == Next::held;
  if (mode_ != Mode::scheduled) await(Goal::idle, stop);
}

bool Poller::goes_on(Next next) const {
  return next == Next::rest || (next == Next::backlog && plan_.drains());
}

Next Poller::poll_once(bool thorough, const Deadline& stop) {
  result_.backlog = false;
  if (!open(stop)) return Next::held;
  let_the_application_in(stop);
  reading_began_ = now();
  const std::size_t most_rows = most_rows_;
  const std::size_t rows_before = rows_read_;
  const bool is_cut_short = good_rows_ != SIZE_MAX;
  source_->begin({thorough, rows_read_ > 0, std::min(most_rows, good_rows_)});
  Next next = Next::page;
  while (next == Next::page) {
    if (!await(Goal::room, stop)) return source_->transaction_ends() ? yield(stop) : Next::held;
    store_.check_lease();
    Parcel parcel{.reading = source_->read(stop)};
    result_.backlog = parcel.reading.next == Next::backlog;
    next = is_cut_short && parcel.reading.next == Next::backlog ? Next::rest : parcel.reading.next;
    rows_read_ += parcel.rows();
    const bool is_last = next != Next::page && !goes_on(next) && !source_->transaction_ends();
    const auto outdates_ledger = [&] {
      const Courier::View view = courier_.view();
      return parcel.reading.saw_all() && view.remembers && !view.busy;
    };
    if (is_last && (rows_read_ > 0 || mode_ == Mode::asked || outdates_ledger()))
      parcel.ends_poll = began_;
    if (parcel.rows() > 0 || parcel.reading.progress || parcel.ends_poll)
      courier_.submit(std::move(parcel));
  }
  if (source_->transaction_ends()) {
    // Marks that were broken off would leave rows that have been sent to any other poller.
    const Reprieve reprieve(stop, 5s, workers_);
    anticipate(rows_read_ - rows_before, reprieve.deadline());
    next = acknowledge(stop, reprieve.deadline());
  }
  if (!source_) return next;
  if (is_cut_short && !await(Goal::idle, stop)) next = Next::held;
  good_rows_ = SIZE_MAX;
  if (most_rows != SIZE_MAX) {
    // It grows back while polls are quick, and what it left out is not left to the next poll.
    const bool quick = now() - reading_began_ < too_long_ / 3;
    most_rows_ = next == Next::nothing ? SIZE_MAX : quick ? most_rows * 2 : most_rows;
    if (most_rows_ > 1'000'000) most_rows_ = SIZE_MAX;
  }
  return next;
}

void Poller::anticipate(std::size_t rows, const Deadline& deadline) {
  const auto await_receipts = [this](Duration limit) {
    std::vector<source::Receipt> receipts;
    if (const Courier::View view = courier_.await_idle(limit); !view.busy && !view.stoppage)
      courier_.with_outbox([&](Outbox& outbox) { receipts = outbox.receipts(); });
    return receipts;
  };
  try {
    run_marks(rows, [&] { source_->anticipate(await_receipts, deadline); });
  } catch (...) {
    // The transaction may hold the marks of rows that no sink has, so none of it may be committed.
    let_go();
    throw;
  }
}

Next Poller::acknowledge(const Deadline& stop, const Deadline& deadline) {
  // A stop waits a moment, so that what has been sent is marked rather than rolled back.
  bool is_settled = true;
  try {
    is_settled = await(Goal::idle, stop);
  } catch (const Error& error) {
    const Courier::View view = courier_.await_idle(error.kind() == ErrorKind::cancelled ? 1s : 0s);
    if (error.kind() != ErrorKind::cancelled || view.busy || view.stoppage) throw;
  }
  if (!is_settled) return yield(stop);
  Next next = Next::nothing;
  const auto finish = [&](Outbox& outbox) {
    const std::vector<source::Receipt> receipts = outbox.receipts();
    source::Acknowledged acknowledged;
    store_.check_lease();
    run_marks(source::rows_in(receipts),
              [&] { acknowledged = source_->acknowledge(receipts, deadline); });
    outbox.finish(acknowledged);
    next = acknowledged.next;
    result_.backlog = acknowledged.met_limit;
    rows_read_ += acknowledged.unseen.rows;
    if (!goes_on(next) && (rows_read_ > 0 || mode_ == Mode::asked)) outbox.end_poll(began_, {});
  };
  try {
    courier_.with_outbox(finish);
  } catch (const Error&) {
    // Some statements may have run, so marking in part would run them twice in one transaction.
    let_go();
    throw;
  }
  return next;
}

void Poller::run_marks(std::size_t rows, const std::function<void()>& work) {
  const Time transaction_ends = *source_->transaction_ends();
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::transient || now() < transaction_ends) throw;
    take_no_more_than(rows / 2);
    throw timeout_error(
        fmt::format("while marking {}", counted(static_cast<std::int64_t>(rows), "row")));
  }
}

bool Poller::await(Goal goal, const Deadline& stop) {
  for (Duration limit{};; limit = 50ms) {
    const Courier::View view =
        goal == Goal::room ? courier_.await_room(limit) : courier_.await_idle(limit);
    if (view.stoppage && source_) {
      const std::size_t good_rows = view.stoppage->good_rows;
      result_.retry_at_once = good_rows > 0 && good_rows < good_rows_;
      good_rows_ = good_rows > 0 ? good_rows : SIZE_MAX;
      throw view.stoppage->error;
    }
    stop.check("The sink");
    if (goal == Goal::room ? view.has_room : !view.busy) return true;

    const std::optional<Time> transaction_ends =
        source_ ? source_->transaction_ends() : std::nullopt;
    if (transaction_ends && now() >= *transaction_ends) time_out(view);
    if (transaction_ends && must_yield(view)) return false;
    if (!view.trouble || !is_hopeless(*view.trouble)) continue;
    result_.retry_after = view.trouble->retry_after;
    if (transaction_ends) throw view.trouble->error;
    result_.waiting = true;
    return false;
  }
}

bool Poller::is_hopeless(const Trouble& trouble) const {
  const bool holds_locks = source_ && source_->transaction_ends();
  const Duration lasted = now() - std::max(trouble.since, began_);
  if (trouble.only_silent) return !holds_locks && (mode_ != Mode::asked || lasted > 45s);
  if (trouble.error.kind() == ErrorKind::bad_setup) return true;
  if (holds_locks) return lasted > 500ms || trouble.retry_after > now() + 500ms;
  const bool retry_is_near = trouble.retry_after + 1s > now() && trouble.retry_after < began_ + 30s;
  return mode_ != Mode::asked || (lasted > 5s && !retry_is_near);
}

bool Poller::must_yield(const Courier::View& view) const {
  const source::Haste haste = source_->haste();
  const Duration left = *source_->transaction_ends() - now();
  const Duration held = now() - reading_began_;
  return (haste.any() && left < std::min<Duration>(held / 3, 5s)) ||
         (haste.locks_database && held > longest_lock && view.has_headway);
}

std::size_t Poller::mark_in_part() {
  courier_.halt();
  std::size_t rows = 0;
  if (!courier_.await_idle(std::min<Duration>(*source_->transaction_ends() - now(), 5s)).busy) {
    courier_.with_outbox([&](Outbox& outbox) {
      const std::vector<source::Receipt> receipts = outbox.take_salvage();
      if (receipts.empty()) return;
      store_.check_lease();
      source_->acknowledge(receipts, Deadline().within(3s));
      outbox.count_salvage(receipts);
      rows = source::rows_in(receipts);
    });
  }
  source_.reset();
  return rows;
}

Next Poller::yield(const Deadline& stop) {
  const std::size_t rows = mark_in_part();
  if (rows == 0) throw timeout_error("with nothing accepted");
  take_no_more_than(rows);
  stop.check("The sink");
  return Next::rest;
}

void Poller::let_the_application_in(const Deadline& stop) {
  if (!source_->haste().locks_database || now() - paused_at_ < longest_lock) return;
  // SQLite's writers try again every 100 ms at most.
  stop.sleep(120ms);
  paused_at_ = now();
}

void Poller::take_no_more_than(std::size_t rows) {
  most_rows_ = std::clamp<std::size_t>(rows, 1, most_rows_);
  too_long_ = now() - reading_began_;
}

void Poller::time_out(const Courier::View& view) {
  let_go();
  const std::int64_t accepted = courier_.await_idle(1s).done.accepted - view.done.accepted;
  if (accepted > 1) take_no_more_than(accepted);
  result_.retry_at_once = accepted > 0 && mode_ != Mode::asked;
  throw timeout_error(fmt::format("with {} accepted", counted(accepted, "message")));
}

Poller::Result Poller::retry(const LetterNumbers& among,
                             const std::function<bool(const state::DeadLetter&)>& chosen,
                             std::int64_t& tried, const Deadline& stop) {
  if (store_.summary(plan_.name()).dead_letters == 0) return {};
  return guard(Mode::asked, stop, [&] {
    // An earlier retry may still be in flight, and its letters must not be sent twice.
    if (!await(Goal::idle, stop)) return;
    LetterPages pages(store_, plan_.name(), among);
    for (std::vector<state::DeadLetter> letters; !(letters = pages.next()).empty();) {
      std::erase_if(letters, std::not_fn(chosen));
      for (std::span rest(letters); !rest.empty();) {
        if (!await(Goal::room, stop)) return;
        for (Parcel& parcel : revive_first(*source_, rest, plan_.encoder->per_poll(), stop)) {
          tried += std::ssize(parcel.retried);
          courier_.submit(std::move(parcel));
        }
      }
    }
    await(Goal::idle, stop);
  });
}

void Poller::wind_down() {
  wound_down_ = true;
  let_go();
  if (const Courier::View view = courier_.view(); !view.trouble) courier_.await_idle(1s);
  courier_.halt();
  // With the second above, within the ten that `docker stop` allows, unless marks hung as well.
  courier_.await_idle(8s);
  courier_.give_up();
  if (courier_.view().setback)
    courier_.with_outbox([](Outbox& outbox) { outbox.forget_setback(); });
}

}  // namespace rowcall::engine
