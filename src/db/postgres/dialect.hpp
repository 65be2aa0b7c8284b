#pragma once

#include "db/dialect.hpp"

namespace rowcall::db::postgres {

/// `scans_everything`, `proves_unique` and `tables_beneath` each use a transaction of their own, so
/// call them outside one.
class PostgresDialect final : public Dialect {
 public:
  std::string placeholder(std::size_t number) const override {
    return "$" + std::to_string(number);
  }
  /// The protocol allows 65,535, but libpq 15.18 takes a description of over 30 kB for garbage.
  std::size_t max_parameters() const override { return 7498; }
  std::string clock(Type type) const override {
    return type == Type::zoned_timestamp ? "statement_timestamp()"
                                         : "CAST(statement_timestamp() AS timestamp)";
  }

  bool same_table(std::string_view left, std::string_view right) const override {
    return left.substr(1) == right.substr(1);
  }

  // In idioms.cpp.
  const Idioms& idioms() const override;

  // In catalogue.cpp.
  Table table(Connection& connection, std::string_view name,
              const Deadline& deadline) const override;
  std::vector<std::string> table_names(Connection& connection,
                                       const Deadline& deadline) const override;
  std::multimap<std::string, std::string> partitions(Connection& connection,
                                                     const Deadline& deadline) const override;

  // In plans.cpp.
  bool scans_everything(Connection& connection, const Statement& select,
                        const Deadline& deadline) const override;
  bool proves_unique(Connection& connection, const std::string& select,
                     std::span<const std::string> columns, const Deadline& deadline) const override;
  /// Each is a quoted name, after `+` if it is read under this login's own row-level security and
  /// after `-` if not. Unlike an OID, a name also finds a table that was made anew.
  std::vector<std::string> tables_beneath(Connection& connection, const std::string& select,
                                          const Deadline& deadline) const override;

  // In writers.cpp.
  Storage storage(Connection& connection, std::span<const std::string> tables,
                  const Deadline& deadline) const override;
  OpenTransactions open_transactions(Connection& connection,
                                     const Deadline& deadline) const override;
};

}  // namespace rowcall::db::postgres
