#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/connection.hpp"

namespace rowcall::db {

class Idioms;
struct Grammar;

struct ForeignKey {
  std::vector<std::string> columns;
  /// The `Table::name` of the table that it points to, and the columns there.
  std::string target;
  std::vector<std::string> target_columns;
};

/// A table or view, as the catalogue describes it.
struct Table {
  /// For people, with its schema: `public.orders`.
  std::string name;
  /// Quoted, for statements.
  std::string sql;
  bool is_view = false;
  Columns columns;
  /// Empty if it has none.
  std::vector<std::string> primary_key;
  /// The columns of each unique index that covers all rows, the primary key's first.
  std::vector<std::vector<std::string>> unique_keys;
  std::vector<ForeignKey> foreign_keys;
};

/// What lies beneath a SELECT.
struct Storage {
  struct Remarks {
    std::vector<std::string> faults;
    std::vector<std::string> cautions;
  };

  /// Changes if the rows now come from another server or file.
  std::string server;
  /// The database's own name on its server.
  std::string database;
  /// Changes when a table beneath is truncated, rewritten or made anew.
  std::string generation;
  /// The tables, partitions and sequences whose writers may add rows, as `Session::writes` has
  /// them.
  std::vector<std::int64_t> relations;
  /// Why rows cannot be expected to arrive at all, as sentences.
  std::vector<std::string> faults;
  /// What weakens the order of rows, as sentences.
  std::vector<std::string> cautions;
  /// More of both, which apply only if the stored column of this name is the watermark.
  std::map<std::string, Remarks> watermarks;
};

/// A transaction of another session that is open.
struct Session {
  /// The same for as long as the transaction lasts, and different for the next.
  std::string id;
  /// For people: `pid 4242 (user app, psql)`.
  std::string who;
  /// It may have been open before under another id, as a prepared transaction may.
  bool renamed = false;
  /// The relations that it has begun to write, sorted.
  std::vector<std::int64_t> writes;
};

/// Whether rows can commit out of order, and whether their writers can be seen beforehand.
enum class Writers : std::uint8_t {
  one_at_a_time,  ///< The database lets only one write, so there is nobody to wait for.
  visible,
  hidden,
};

struct OpenTransactions {
  Writers writers = Writers::hidden;
  /// Why they are hidden, as the end of a sentence: "this server is a standby".
  std::string why_hidden;
  std::vector<Session> sessions;
};

/// What differs between databases. It holds no state; the catalogue's calls only read.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual const Grammar& grammar() const;
  virtual std::string quote(std::string_view name) const;
  /// The placeholder of the `number`th parameter, counted from 1.
  virtual std::string placeholder(std::size_t number) const = 0;
  /// The same where a column is compared with `value`, which it may respell. The comparison must
  /// then be made in the column's own type.
  virtual std::string operand(std::size_t number, Datum& /*value*/) const {
    return placeholder(number);
  }
  /// The most parameters that one statement may have.
  virtual std::size_t max_parameters() const = 0;
  /// `select`, made to give no more than `rows` rows. One that locks its rows or has a limit
  /// already may come back unchanged, and the caller must then stop fetching.
  virtual std::string limited(std::string_view select, std::size_t rows) const;
  /// An expression for the database's clock, in a form that compares with a column of `type`.
  virtual std::string clock(Type type) const = 0;

  virtual const Idioms& idioms() const = 0;

  /// Finds a table by its name as a user would type it. Throws `bad_setup` if there is none.
  virtual Table table(Connection& connection, std::string_view name,
                      const Deadline& deadline) const = 0;
  /// The `Table::name` of every table and view that this login may read.
  virtual std::vector<std::string> table_names(Connection& connection,
                                               const Deadline& deadline) const = 0;
  /// Each partition that has a name of its own, with each table whose rows include its rows.
  virtual std::multimap<std::string, std::string> partitions(Connection& /*connection*/,
                                                             const Deadline& /*deadline*/) const {
    return {};
  }

  /// Whether the planner would sort or scan everything to answer `select`.
  virtual bool scans_everything(Connection& connection, const Statement& select,
                                const Deadline& deadline) const = 0;
  /// Whether the planner can prove that no two rows of `select` agree in all of `columns`.
  virtual bool proves_unique(Connection& connection, const std::string& select,
                             std::span<const std::string> columns,
                             const Deadline& deadline) const = 0;

  /// The tables that `select` reads, for `storage`.
  virtual std::vector<std::string> tables_beneath(Connection& connection, const std::string& select,
                                                  const Deadline& deadline) const = 0;
  /// Whether two of those, from any SELECTs, are one table.
  virtual bool same_table(std::string_view left, std::string_view right) const {
    return left == right;
  }
  virtual Storage storage(Connection& connection, std::span<const std::string> tables,
                          const Deadline& deadline) const = 0;
  virtual OpenTransactions open_transactions(Connection& connection,
                                             const Deadline& deadline) const = 0;
  /// A query for the lowest value that may still be committed in `column` of `select`; empty unless
  /// the database knows that.
  virtual std::string ceiling(Connection& /*connection*/, const std::string& /*select*/,
                              const Column& /*column*/, const Deadline& /*deadline*/) const {
    return {};
  }

 protected:
  [[noreturn]] static void no_such_table(std::string_view name);
};

}  // namespace rowcall::db
