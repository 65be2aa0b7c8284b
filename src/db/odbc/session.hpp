#pragma once

#include <optional>

#include "db/connection.hpp"
#include "db/odbc/plan.hpp"

namespace rowcall::db::odbc {

class Result;

/// What a Connection does, in calls that may block for ever. This class suits any driver: it never
/// commits by itself, and rolls back after a statement outside a transaction.
class Session {
 public:
  explicit Session(std::unique_ptr<Link> link) : link_(std::move(link)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  /// Connects, and makes the kind of session that the driver needs.
  static std::unique_ptr<Session> open(const Target& target, std::shared_ptr<Lifeline> lifeline);

  Link& link() const { return *link_; }
  bool in_transaction() const { return transaction_.has_value(); }

  Columns describe(const std::string& sql);
  /// `parameters` has one row. Destroy the result before the next call.
  std::unique_ptr<Rows> rows(const std::string& sql, const Page& parameters);
  Answers query_each(const std::string& sql, const Page& parameters, std::size_t most_rows);
  std::vector<std::int64_t> count_each(const std::string& sql, const Page& parameters,
                                       std::size_t runs);
  void run_each(const std::string& sql, const Page& parameters);
  Page look_up(vendors::Catalogue::Topic topic, const std::string& schema,
               const std::string& table);

  void begin(Transaction kind);
  void commit();
  /// Never throws: a failure leaves the link broken, and closing that rolls back too.
  void rollback();

 protected:
  virtual void set_up();
  /// Starts a transaction, or with no `kind` the reading that is done outside one.
  virtual void enter(std::optional<Transaction> kind);
  virtual void leave(bool keep);
  /// A plan whose rows nobody reads needs no layout.
  virtual Plan plan(const std::string& sql, const Page& parameters, bool wants_rows);
  virtual Columns columns_of(const std::string& sql);
  virtual std::unique_ptr<Rows> stream(const std::string& sql, const Page& parameters);

  bool writes() const { return transaction_ && transaction_ != Transaction::read_snapshot; }
  void command(const std::string& sql);
  std::unique_ptr<Result> start(Plan plan);
  /// The whole result of a short statement with `?` markers, as the driver describes it.
  Page ask(const std::string& sql, const Tuple& values = {});

 private:
  class Reading;
  class LoneRows;

  void isolate(vendors::Isolation level);

  std::unique_ptr<Link> link_;
  std::optional<Transaction> transaction_;
  std::optional<vendors::Isolation> isolation_;
};

std::unique_ptr<Session> postgres_session(std::unique_ptr<Link> link);
std::unique_ptr<Session> mysql_session(std::unique_ptr<Link> link);
std::unique_ptr<Session> sqlite_session(std::unique_ptr<Link> link);

}  // namespace rowcall::db::odbc
