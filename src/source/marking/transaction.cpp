#include "source/marking/transaction.hpp"

#include <algorithm>
#include <utility>

#include "db/grammar.hpp"

namespace rowcall::source {
namespace {

/// Not an Error, so that nothing on its way to `attempt_whole` takes it for the fault of a row.
struct Setback : std::exception {};

bool succeed_or_set_back(const std::function<bool()>& work) {
  try {
    if (work()) return true;
  } catch (const Error&) {
    throw Setback();
  }
  throw Setback();
}

}  // namespace

Transaction::Transaction(db::Database& database, db::Transaction kind, Duration timeout,
                         const Deadline& stop)
    : database_(database),
      dialect_(database.dialect()),
      connection_(database.lease_for_long(stop)),
      ends_(now() + timeout),
      silence_(timeout + std::chrono::seconds(5)) {
  connection_->begin(kind, bound(stop));
  dialect_.idioms().limit_silence(*connection_, silence_, bound(stop));
}

Transaction::~Transaction() {
  // If this fails, the connection is closed instead.
  if (connection_) connection_->rollback(Deadline().within(std::chrono::seconds(1)));
}

Deadline Transaction::bound(const Deadline& stop) const {
  return stop.within(
      std::chrono::ceil<std::chrono::milliseconds>(std::max(ends_ - now(), Duration{})));
}

void Transaction::take_turn(std::int64_t key, const Deadline& deadline) const {
  dialect_.idioms().take_turn(*connection_, key, silence_, deadline);
}

bool Transaction::attempt(const std::function<bool()>& work, const Deadline& deadline) const {
  if (is_whole_) return succeed_or_set_back(work);
  const db::Grammar::Savepoints& savepoints = dialect_.grammar().savepoints;
  // In most databases a savepoint replaces one of the same name, so each depth has its own.
  const std::string name = " rowcall_" + std::to_string(++depth_);
  const std::unique_ptr<int, void (*)(int*)> leave(&depth_, [](int* depth) { --*depth; });
  const auto run = [&](std::string_view verb, std::string_view options = {}) {
    if (!verb.empty())
      connection_->execute({std::string(verb).append(name).append(options)}, deadline);
  };
  const auto undo = [&] {
    run(savepoints.undo);
    run(savepoints.release);
  };
  run(savepoints.set, savepoints.options);
  bool keep = false;
  try {
    keep = work();
  } catch (const Error& error) {
    try {
      undo();
    } catch (const Error&) {
      // The whole transaction is lost, so the first error must not pass for one row's.
      throw Error(error.kind() == ErrorKind::bad_data ? ErrorKind::bad_setup : error.kind(),
                  error.what());
    }
    throw;
  }
  keep ? run(savepoints.release) : undo();
  return keep;
}

bool Transaction::attempt_whole(const std::function<bool()>& work, const Deadline& deadline) const {
  const auto all_or_nothing = [&] {
    is_whole_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> leave(&is_whole_, [](bool* is) { *is = false; });
    try {
      return succeed_or_set_back(work);
    } catch (const Setback&) {
      return false;
    }
  };
  return attempt(all_or_nothing, deadline);
}

void Transaction::commit(const Deadline& deadline) {
  connection_->commit(deadline);
  connection_ = {};
}

bool Transaction::was_refused(const Error& error) {
  // A server may go on with a commit that its client has given up. A file cannot.
  const bool gave_up = error.kind() == ErrorKind::cancelled || error.code() == "timeout";
  if (gave_up && dialect_.idioms().has_row_locks()) return false;
  connection_->rollback(Deadline().within(std::chrono::seconds(1)));
  return std::exchange(connection_, {})->reusable();
}

Setting timeout_setting() {
  return {.name = "timeout",
          .kind = Setting::Kind::duration,
          .help =
              "How long a poll's transaction may last, delivery included, before it is rolled "
              "back. By default the time between polls, but at least `30s`.",
          .least = 1000};
}

Duration timeout_of(const Settings& group, Duration interval) {
  return group.has("timeout") ? group["timeout"].duration()
                              : std::max<Duration>(interval, std::chrono::seconds(30));
}

}  // namespace rowcall::source
