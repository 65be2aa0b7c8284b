#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/settings.hpp"

namespace rowcall::sink::sql {

const Setting& sql_setting();

struct Options {
  enum class Mode : std::uint8_t { insert, upsert, statement };

  struct Pairing {
    std::string column;
    std::string field;
  };

  /// Throws UsageError for settings that cannot work together.
  static Options read(const Settings& settings);

  Mode mode = Mode::insert;
  /// As typed, by the name of the events' object. The one table for all records has no such name.
  std::map<std::string, std::string> tables;
  std::string statement;
  /// Empty for each table's primary key.
  std::vector<std::string> key;
  /// Empty if each field goes into the column of its name.
  std::vector<Pairing> columns;
  bool applies_deletes = true;
  bool rounds = false;
  bool exactly_once = false;
  std::string progress_table;
};

}  // namespace rowcall::sink::sql
