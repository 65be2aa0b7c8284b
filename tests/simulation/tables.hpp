#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "simulation/world.hpp"

namespace rowcall::simulation {

/// A row of either table. The first cell is its key.
using Cells = std::array<std::int64_t, 5>;

enum class TableName : std::uint8_t { items, events };

namespace item {
/// `serial` names the change that wrote the row.
enum Cell : std::uint8_t { id, stamp, value, serial, flag };
}  // namespace item

namespace event {
/// `id` is the serial of the change that raised it.
enum Cell : std::uint8_t { id, key, verb, status };
enum Verb : std::uint8_t { create = 1, update, remove };
}  // namespace event

struct Write {
  TableName table = TableName::items;
  std::int64_t key = 0;
  /// Empty for a deletion.
  std::optional<Cells> cells;
};

/// The database: two tables with snapshots, row locks and savepoints, as in PostgreSQL.
class Tables {
 public:
  struct Row;

  struct Transaction {
    enum class State : std::uint8_t { open, committed, rolled_back };

    std::size_t number = 0;
    /// Null for the application's.
    const Process* process = nullptr;
    State state = State::open;
    /// The number of commits that it sees; empty if each statement sees all.
    std::optional<std::size_t> snapshot;
    /// It holds the table's write lock, which a census shows.
    bool is_writing = false;
    /// When the server will end it with no further word from its client, and how.
    Moment ends_at = never;
    bool ends_in_commit = false;
    std::vector<Write> writes;
    std::vector<Row*> locks;
  };

  struct Row {
    /// By the number of their commit.
    std::vector<std::pair<std::size_t, std::optional<Cells>>> versions;
    const Transaction* holder = nullptr;
  };

  /// How much a transaction had done.
  struct Savepoint {
    std::size_t writes = 0;
    std::size_t locks = 0;
  };

  explicit Tables(World& world) : world_(world) {}

  Transaction& begin(const Process* process, bool takes_snapshot);
  void commit(Transaction& transaction);
  void roll_back(Transaction& transaction, Savepoint to);
  void roll_back(Transaction& transaction);
  /// Ends the transactions whose time has come.
  void catch_up();
  /// Ends the transactions of a dead process, each once the server has noticed.
  void orphan(const Process& process);

  /// In the order of their keys. `transaction` may be null.
  void read(const Transaction* transaction, TableName table, bool skips_locked,
            std::vector<Cells>& found) const;
  std::optional<Cells> find(const Transaction* transaction, TableName table, std::int64_t key);
  /// Gives false if another transaction holds the row.
  bool lock(Transaction& transaction, TableName table, std::int64_t key);
  bool has_changed_since_snapshot(const Transaction& transaction, TableName table,
                                  std::int64_t key);

  const std::deque<Transaction>& transactions() const { return transactions_; }

  Service service{"the database"};
  /// Told of each write of rowcall's as it is committed, with the row that it replaces.
  std::function<void(const Process&, const Write&, const Cells& before)> on_mark;

 private:
  Row& row(TableName table, std::int64_t key) { return rows_.at(static_cast<int>(table))[key]; }
  static std::optional<Cells> view(const Transaction* transaction, TableName table,
                                   std::int64_t key, const Row& row);

  World& world_;
  std::array<std::map<std::int64_t, Row>, 2> rows_;
  std::deque<Transaction> transactions_;
  /// Those of rowcall that are open.
  std::vector<Transaction*> open_;
  std::size_t commits_ = 0;
};

}  // namespace rowcall::simulation
