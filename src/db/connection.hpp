#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/clock.hpp"
#include "core/page.hpp"

namespace rowcall::db {

/// SQL with the dialect's own placeholders, and a value for each.
struct Statement {
  std::string sql;
  Tuple parameters;
};

/// The result of a statement, as it arrives. Destroy it before the next call on its connection;
/// doing so early drops the rest of the rows.
class Rows {
 public:
  virtual ~Rows() = default;

  /// The next rows, up to `limit`. The page has the result's columns even when it has no rows.
  virtual Page fetch(const PageLimit& limit) = 0;
  /// False until a `fetch` has met the end of the result.
  virtual bool finished() const = 0;
};

/// The results of many runs of one query.
struct Answers {
  Page page;
  /// For each run, the number of rows that `page` had when it ended.
  std::vector<std::uint32_t> ends;
};

enum class Transaction : std::uint8_t {
  read_snapshot,   ///< Only reads, and all from one snapshot.
  write,           ///< Each statement sees what was committed before it.
  write_snapshot,  ///< One snapshot; changing a row that has changed since fails as a conflict.
};

/// The code of an Error for a deadlock or a serialisation failure, on any database.
inline constexpr std::string_view conflict_code = "40001";

/// One session, used by one thread at a time. Outside a transaction it only reads. Every call
/// throws Error, and gives up at the deadline or when the server has been silent for too long.
class Connection {
 public:
  virtual ~Connection() = default;

  /// The columns that `sql` would give, found without running it.
  virtual Columns describe(const std::string& sql, const Deadline& deadline) = 0;

  virtual std::unique_ptr<Rows> open(const Statement& statement, const Deadline& deadline) = 0;

  /// Runs the query `sql` once for each row of `parameters`, without waiting for each answer. Keeps
  /// at most `most_rows` rows of each run.
  virtual Answers query_each(const std::string& sql, const Page& parameters, std::size_t most_rows,
                             const Deadline& deadline) = 0;

  /// Runs `sql` once for each row of `parameters`, inside a transaction and without waiting for
  /// each answer. Gives the number of rows that each run changed, or -1 where that is not known.
  virtual std::vector<std::int64_t> execute_each(const std::string& sql, const Page& parameters,
                                                 const Deadline& deadline) = 0;

  /// The same with no counts, which lets more drivers send all rows at once.
  virtual void execute_all(const std::string& sql, const Page& parameters,
                           const Deadline& deadline) {
    execute_each(sql, parameters, deadline);
  }

  /// Runs a statement inside a transaction, and gives a count as `execute_each` does.
  virtual std::int64_t execute(const Statement& statement, const Deadline& deadline) = 0;

  virtual void begin(Transaction kind, const Deadline& deadline) = 0;
  virtual void commit(const Deadline& deadline) = 0;
  virtual void rollback(const Deadline& deadline) = 0;

  /// Whether it is sound and outside a transaction, so that another caller may have it.
  virtual bool reusable() = 0;

  /// Whether the server idles while the driver converts rows, so that a second connection pays.
  virtual bool works_in_turns() const { return false; }

  /// Starts to listen on a notification channel. Throws `bad_setup` if the database has none.
  virtual void listen(const std::string& channel, const Deadline& deadline);
  /// The channels notified, as soon as there is one; nothing at the deadline.
  virtual std::vector<std::string> notifications(const Deadline& deadline);

  /// The whole result of a statement that is known to give little.
  Page query(const Statement& statement, const Deadline& deadline);
};

}  // namespace rowcall::db
