#pragma once

#include <functional>
#include <optional>

#include "db/database.hpp"
#include "db/idioms.hpp"

namespace rowcall::source {

/// The transaction in which a poll reads its rows and later marks them. Destroying it rolls back.
class Transaction {
 public:
  /// It may last for `timeout`.
  Transaction(db::Database& database, db::Transaction kind, Duration timeout, const Deadline& stop);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  db::Connection& connection() const { return *connection_; }
  db::Database& database() const { return database_; }
  const db::Dialect& dialect() const { return dialect_; }
  Time ends() const { return ends_; }
  /// `stop`, or the end of the transaction's time if that is sooner.
  Deadline bound(const Deadline& stop) const;

  /// As `Idioms::take_turn`.
  void take_turn(std::int64_t key, const Deadline& deadline) const;

  /// Runs `work`, and keeps what it did only if it gives true. If it throws, what it did is undone,
  /// and the transaction can go on.
  bool attempt(const std::function<bool()>& work, const Deadline& deadline) const;

  /// The same, but an attempt inside it makes no savepoint, and undoes the whole if it fails. Who
  /// waits for a row that a released savepoint has locked would wait until the transaction ends.
  bool attempt_whole(const std::function<bool()>& work, const Deadline& deadline) const;

  void commit(const Deadline& deadline);
  /// Rolls back after `commit` has thrown this. Gives true if the database has surely committed
  /// nothing, and false if only its answer may have been lost.
  bool was_refused(const Error& error);

 private:
  db::Database& database_;
  const db::Dialect& dialect_;
  db::Database::Lease connection_;
  Time ends_;
  /// After so long without a word, the server ends it.
  Duration silence_;
  /// How many attempts are under way.
  mutable int depth_ = 0;
  mutable bool is_whole_ = false;
};

/// Declares `timeout`, for the group of a source that marks rows.
Setting timeout_setting();
/// Its value, or its default for a source that polls at this interval.
Duration timeout_of(const Settings& group, Duration interval);

}  // namespace rowcall::source
