#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/dialect.hpp"
#include "db/write_forms.hpp"
#include "sink/sql/fit.hpp"
#include "sink/sql/options.hpp"

namespace rowcall::sink::sql {

/// A connection, for the length of one piece of work.
struct Access {
  db::Connection& connection;
  const db::Dialect& dialect;
  const Deadline& deadline;

  const db::WriteForms& forms() const;
  /// These take a text of the forms, and do nothing if it is empty.
  void run(std::string_view form) const;
  Page ask(std::string_view form) const;
  Page ask_about(const db::Table& table, std::string_view form) const;
};

/// Throws `bad_setup` if what is written to the table cannot be rolled back.
void require_transactions(const db::Table& table, const Access& access);

/// A table that rows are written to, as the catalogue described it.
struct Target {
  /// Throws `bad_setup` if it is missing, or does not suit the options.
  static Target learn(const std::string& name, const Options& options, const Access& access);

  db::Table table;
  /// One for each of its columns.
  std::vector<Fit> fits;
  /// The columns by which an upsert finds a row; none for an insert.
  std::vector<std::size_t> key;
  /// Whether the upsert would fire for another unique index too.
  bool has_rival_key = false;
};

}  // namespace rowcall::sink::sql
