#include "source/query/taker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/message.hpp"
#include "core/text.hpp"
#include "db/grammar.hpp"

namespace rowcall::source {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20U;
/// What a poll aims to take if it may leave rows, and what it holds before it streams the rest.
constexpr std::size_t usual_bytes = 2 * megabyte;
/// A poll whose rows must all be held.
constexpr std::size_t most_whole_bytes = 256 * megabyte;
constexpr std::size_t most_rows_taken = 20'000;

}  // namespace

db::Transaction Taker::kind(const Children* children) const {
  if (poll_.is_plain() && marker_.is_empty() && !poll_.shape.locks_rows)
    return db::Transaction::read_snapshot;
  // Where a snapshot is made of locks, it would keep out the application's new rows as well.
  if (!poll_.dialect->grammar().row_lock.empty()) {
    const bool locks = poll_.shape.locks_rows || (marker_.marks_by_row() && poll_.locking());
    return locks && marker_.is_exact() ? db::Transaction::write : db::Transaction::write_snapshot;
  }
  // Locked rows cannot change, and without a snapshot two pollers do not conflict over them.
  const bool needs_snapshot = !poll_.shape.locks_rows || !marker_.is_exact() || children != nullptr;
  return needs_snapshot ? db::Transaction::write_snapshot : db::Transaction::write;
}

void Taker::take(Children* children, std::size_t most_rows, bool awaits_rows,
                 const Deadline& stop) {
  constexpr int most_conflicts = 50;
  for (int conflicts = 0;;) {
    release();
    try {
      if (try_take(children, most_rows, awaits_rows, stop)) return;
    } catch (const Error& error) {
      if (error.code() != db::conflict_code || ++conflicts == most_conflicts) throw;
    }
  }
}

void Taker::allow_for(std::span<const Receipt> receipts) {
  std::size_t made = 0;
  for (const Receipt& receipt : receipts) made += receipt.records.page->bytes();
  growth_ = std::max<std::size_t>(made / (2 * harvest_->bytes() + 1), 1);
}

bool Taker::met_limit() const {
  if (cut_ || poll_.shape.limiter.empty()) return cut_;
  const std::vector<db::Token> tokens = db::lex(poll_.sql, poll_.syntax());
  return std::ranges::count(tokens, std::to_string(harvest_->rows()), &db::Token::text) > 0;
}

void Taker::release() {
  harvest_.reset();
  transaction_.reset();
}

bool Taker::try_take(Children* children, std::size_t most_rows, bool awaits_rows,
                     const Deadline& stop) {
  const Settings& settings = context_.settings;
  const std::size_t asked = rows_per_poll(settings, SIZE_MAX);
  std::size_t limit = SIZE_MAX;
  if (may_leave_rows()) {
    const std::size_t unknown =
        poll_.shape.is_limited || context_.per_poll ? most_rows_taken : 2000;
    const std::size_t fit = std::max<std::size_t>(rows_that_fit_.value_or(unknown) / growth_, 1);
    limit = std::min({asked, most_rows, fit + std::min(stuck_rows_, fit)});
  }
  const bool streams =
      marker_.is_empty() && children == nullptr && !context_.per_poll && !context_.exactly_once;
  const std::size_t aim = context_.per_poll ? 8 * usual_bytes : usual_bytes;
  const std::size_t most_bytes = may_leave_rows() ? 3 * aim : streams ? aim : most_whole_bytes;

  transaction_.emplace(context_.database, kind(children),
                       timeout_of(settings["query"], context_.interval), stop);
  const Deadline deadline = transaction_->bound(stop);
  // Where no row is locked, another poller with this statement would send the same rows.
  if (poll_.is_plain() && !poll_.shape.locks_rows && !marker_.is_empty() && !context_.rehearsal) {
    transaction_->take_turn(static_cast<std::int64_t>(Hash::of(poll_.sql).low), deadline);
  }
  const bool adds_lock = marker_.marks_by_row() && !poll_.shape.locks_rows;
  const std::string whole = adds_lock ? poll_.locking().value_or(poll_.sql) : poll_.sql;
  const std::string sql = limit == SIZE_MAX ? whole : poll_.limited(whole, limit);
  harvest_.emplace(*transaction_, poll_, sql, context_.per_poll ? most_bytes : megabyte / 2,
                   most_bytes, deadline, sql == whole ? limit : SIZE_MAX);
  const bool fits = harvest_->is_whole() &&
                    (children == nullptr || harvest_->attach(*children, most_bytes, deadline));
  const bool matters = harvest_->rows() > 0 || awaits_rows;
  if (matters && harvest_->is_whole() && kind(children) != db::Transaction::write)
    poll_.dialect->idioms().confirm_snapshot(transaction_->connection(), deadline);
  if (harvest_->rows() > 0) {
    rows_that_fit_ =
        std::clamp<std::size_t>(aim / (harvest_->bytes() / harvest_->rows()), 1, most_rows_taken);
  }
  if (!fits && may_leave_rows() && limit > 1) {
    stuck_rows_ = 0;
    rows_that_fit_ = std::min(*rows_that_fit_, limit / 2);
    return false;
  }
  if (!fits && !streams) {
    throw Error(
        ErrorKind::bad_setup,
        fmt::format("The poll gives more than {}, which would all have to be held at once. Limit "
                    "it, and mark its rows by their key: WHERE key IN (:key)",
                    size_text(most_bytes)));
  }
  cut_ = harvest_->rows() == limit;
  cut_as_asked_ = limit == asked || (poll_.shape.is_limited && limit == most_rows_taken);
  if (harvest_->rows() > 0) marker_.mark_early(*transaction_, *harvest_, deadline);
  return true;
}

}  // namespace rowcall::source
