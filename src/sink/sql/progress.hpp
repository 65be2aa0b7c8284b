#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sink/sql/writer.hpp"

namespace rowcall::sink::sql {

/// The table in which an exactly-once sink keeps a row for each source. A claim writes a random
/// number into that row, and each later transaction starts by updating it under that number.
class ProgressTable {
 public:
  /// What a claim holds.
  struct Ticket {
    /// Quoted, for statements.
    std::string table;
    std::string key;
    std::int64_t number = 0;
  };

  /// Throws `bad_setup` if `name` is not a table's name.
  ProgressTable(std::string name, const db::Dialect& dialect);

  /// Says in a sentence whether it is there, and how to create it if not. Changes nothing.
  std::string check(Writer& writer, const Deadline& deadline) const;

  /// Creates the table if it is missing. Gives the ticket, and what was last saved under the key.
  std::pair<Ticket, std::string> claim(const std::string& key, Writer& writer,
                                       const Deadline& deadline) const;
  /// Runs inside a transaction. Throws `transient` if the key has been claimed again.
  static void save(const Ticket& ticket, std::string_view progress, const Access& access);

 private:
  /// Empty if it is missing.
  std::optional<db::Table> find(const Access& access) const;
  std::string definition(const db::WriteForms& forms) const;
  void create(Writer& writer, bool keeps, const Deadline& deadline) const;

  std::string name_;
};

}  // namespace rowcall::sink::sql
