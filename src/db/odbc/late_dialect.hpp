#pragma once

#include <atomic>

#include "db/dialect.hpp"

namespace rowcall::db::odbc {

/// The dialect of a database that only its server can name, such as which Db2 it is. References to
/// it are taken before there is a connection, so it answers as the likeliest one until it is
/// settled. It must pass on every virtual function of Dialect.
class LateDialect final : public Dialect {
 public:
  explicit LateDialect(const Dialect& likely) : real_(&likely) {}
  void settle(const Dialect& real) { real_ = &real; }

  const Grammar& grammar() const override { return real().grammar(); }
  std::string quote(std::string_view name) const override { return real().quote(name); }
  std::string placeholder(std::size_t number) const override { return real().placeholder(number); }
  std::string operand(std::size_t number, Datum& value) const override {
    return real().operand(number, value);
  }
  std::size_t max_parameters() const override { return real().max_parameters(); }
  std::string limited(std::string_view select, std::size_t rows) const override {
    return real().limited(select, rows);
  }
  std::string clock(Type type) const override { return real().clock(type); }
  const Idioms& idioms() const override { return real().idioms(); }

  Table table(Connection& connection, std::string_view name,
              const Deadline& deadline) const override {
    return real().table(connection, name, deadline);
  }
  std::vector<std::string> table_names(Connection& connection,
                                       const Deadline& deadline) const override {
    return real().table_names(connection, deadline);
  }
  std::multimap<std::string, std::string> partitions(Connection& connection,
                                                     const Deadline& deadline) const override {
    return real().partitions(connection, deadline);
  }
  bool scans_everything(Connection& connection, const Statement& select,
                        const Deadline& deadline) const override {
    return real().scans_everything(connection, select, deadline);
  }
  bool proves_unique(Connection& connection, const std::string& select,
                     std::span<const std::string> columns,
                     const Deadline& deadline) const override {
    return real().proves_unique(connection, select, columns, deadline);
  }
  std::vector<std::string> tables_beneath(Connection& connection, const std::string& select,
                                          const Deadline& deadline) const override {
    return real().tables_beneath(connection, select, deadline);
  }
  bool same_table(std::string_view left, std::string_view right) const override {
    return real().same_table(left, right);
  }
  Storage storage(Connection& connection, std::span<const std::string> tables,
                  const Deadline& deadline) const override {
    return real().storage(connection, tables, deadline);
  }
  OpenTransactions open_transactions(Connection& connection,
                                     const Deadline& deadline) const override {
    return real().open_transactions(connection, deadline);
  }
  std::string ceiling(Connection& connection, const std::string& select, const Column& column,
                      const Deadline& deadline) const override {
    return real().ceiling(connection, select, column, deadline);
  }

 private:
  const Dialect& real() const { return *real_; }

  std::atomic<const Dialect*> real_;
};

}  // namespace rowcall::db::odbc
