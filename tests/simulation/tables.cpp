#include "simulation/tables.hpp"

#include <ranges>

namespace rowcall::simulation {

Tables::Transaction& Tables::begin(const Process* process, bool takes_snapshot) {
  Transaction& transaction = transactions_.emplace_back();
  transaction.number = transactions_.size() - 1;
  transaction.process = process;
  if (takes_snapshot) transaction.snapshot = commits_;
  if (process != nullptr) open_.push_back(&transaction);
  return transaction;
}

void Tables::commit(Transaction& transaction) {
  ++commits_;
  for (const Write& write : transaction.writes) {
    auto& versions = row(write.table, write.key).versions;
    if (transaction.process != nullptr)
      on_mark(*transaction.process, write, *versions.back().second);
    versions.emplace_back(commits_, write.cells);
  }
  roll_back(transaction);
  transaction.state = Transaction::State::committed;
}

void Tables::roll_back(Transaction& transaction, Savepoint to) {
  transaction.writes.resize(to.writes);
  for (; transaction.locks.size() > to.locks; transaction.locks.pop_back())
    transaction.locks.back()->holder = nullptr;
}

void Tables::roll_back(Transaction& transaction) {
  roll_back(transaction, {});
  transaction.state = Transaction::State::rolled_back;
  std::erase(open_, &transaction);
}

void Tables::catch_up() {
  for (std::size_t i = open_.size(); i-- > 0;) {
    Transaction& transaction = *open_[i];
    if (transaction.ends_at > world_.now()) continue;
    world_.note("the database {} transaction {}, whose client is gone",
                transaction.ends_in_commit ? "commits" : "rolls back", transaction.number);
    transaction.ends_in_commit ? commit(transaction) : roll_back(transaction);
  }
}

void Tables::orphan(const Process& process) {
  for (Transaction* transaction : open_) {
    if (transaction->process != &process || transaction->ends_in_commit) continue;
    transaction->ends_at = world_.now() + world_.dice.up_to(std::chrono::milliseconds(400));
  }
}

std::optional<Cells> Tables::view(const Transaction* transaction, TableName table, std::int64_t key,
                                  const Row& row) {
  if (transaction != nullptr && row.holder == transaction) {
    for (const Write& write : std::views::reverse(transaction->writes)) {
      if (write.table == table && write.key == key) return write.cells;
    }
  }
  for (const auto& [commit, cells] : std::views::reverse(row.versions)) {
    if (transaction == nullptr || commit <= transaction->snapshot.value_or(commit)) return cells;
  }
  return std::nullopt;
}

void Tables::read(const Transaction* transaction, TableName table, bool skips_locked,
                  std::vector<Cells>& found) const {
  for (const auto& [key, row] : rows_.at(static_cast<int>(table))) {
    if (skips_locked && row.holder != nullptr && row.holder != transaction) continue;
    if (const std::optional<Cells> cells = view(transaction, table, key, row))
      found.push_back(*cells);
  }
}

std::optional<Cells> Tables::find(const Transaction* transaction, TableName table,
                                  std::int64_t key) {
  return view(transaction, table, key, row(table, key));
}

bool Tables::lock(Transaction& transaction, TableName table, std::int64_t key) {
  Row& wanted = row(table, key);
  if (wanted.holder == nullptr) {
    wanted.holder = &transaction;
    transaction.locks.push_back(&wanted);
  }
  return wanted.holder == &transaction;
}

bool Tables::has_changed_since_snapshot(const Transaction& transaction, TableName table,
                                        std::int64_t key) {
  return transaction.snapshot && row(table, key).versions.back().first > *transaction.snapshot;
}

}  // namespace rowcall::simulation
