#include "sink/sql/options.hpp"

#include <fmt/core.h>

namespace rowcall::sink::sql {
namespace {

const Setting& table_of_object() {
  static const Setting setting{.name = "table", .help = "The table for this object's events."};
  return setting;
}

const Setting& field_of_column() {
  static const Setting setting{.name = "field", .help = "The field that this column takes."};
  return setting;
}

void refuse_beside(const Settings& settings, std::string_view chosen,
                   std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) {
    if (settings.has(other))
      settings[other].fail(fmt::format("'{}' has no meaning with {}.", other, chosen));
  }
}

Options::Mode mode_of(const Settings& settings) {
  if (settings.has("statement")) {
    refuse_beside(settings, "'statement'", {"mode", "key", "columns", "on_delete", "round"});
    return Options::Mode::statement;
  }
  if (settings.has("tables")) {
    refuse_beside(settings, "'tables'", {"key", "columns"});
    if (settings["tables"].children.empty()) settings["tables"].fail("'tables' names no table.");
    if (settings.has("mode") && settings["mode"].text != "upsert")
      settings["mode"].fail("With 'tables' the mode is always upsert.");
    return Options::Mode::upsert;
  }
  if (settings["mode"].text == "upsert") return Options::Mode::upsert;
  refuse_beside(settings, "'mode: insert'", {"key", "on_delete"});
  return Options::Mode::insert;
}

}  // namespace

const Setting& sql_setting() {
  using Kind = Setting::Kind;
  static const Setting setting{
      .name = "sql",
      .kind = Kind::group,
      .help = "Writes each record into a table, or runs a statement for it.",
      .fields =
          {{.name = "database", .help = "An entry of `databases`.", .required = true},
           {.name = "table", .help = "The table to write to. It must exist."},
           {.name = "tables",
            .kind = Kind::map,
            .help = "For an events source with several objects: the table that mirrors each.",
            .each = table_of_object},
           {.name = "statement",
            .kind = Kind::code,
            .help = "SQL to run for each record, in which `:name` stands for a field."},
           {.name = "mode",
            .kind = Kind::choice,
            .help = "With `insert` each record adds a row. With `upsert` it updates the row that "
                    "has its key, if there is one.",
            .fallback = "insert",
            .choices = {"insert", "upsert"}},
           {.name = "key",
            .kind = Kind::names,
            .help = "The unique columns by which an upsert finds a row. Without it, the table's "
                    "primary key."},
           {.name = "columns",
            .kind = Kind::map,
            .help = "The columns to write, each with its field. Without it, every field goes into "
                    "the column of its name.",
            .each = field_of_column},
           {.name = "on_delete",
            .kind = Kind::choice,
            .help = "What an upsert does with the row of an events source's Delete.",
            .fallback = "delete",
            .choices = {"delete", "keep"}},
           {.name = "round",
            .kind = Kind::boolean,
            .help = "Lets the database round a number or a time that has more digits than its "
                    "column keeps. Otherwise that row is parked.",
            .fallback = "false"},
           {.name = "exactly_once",
            .kind = Kind::boolean,
            .help = "Commits progress in the same transaction as the rows, so that a crash "
                    "repeats none.",
            .fallback = "false"},
           {.name = "progress_table",
            .help = "Where `exactly_once` keeps progress. It is created if it is missing.",
            .fallback = "rowcall_progress"}},
      .one_of = {"table", "tables", "statement"}};
  return setting;
}

Options Options::read(const Settings& settings) {
  Options options{.mode = mode_of(settings),
                  .statement = settings["statement"].text,
                  .key = settings["key"].names(),
                  .applies_deletes = settings["on_delete"].text == "delete",
                  .rounds = settings["round"].boolean(),
                  .exactly_once = settings["exactly_once"].boolean(),
                  .progress_table = settings["progress_table"].text};
  if (!options.exactly_once) refuse_beside(settings, "'exactly_once: false'", {"progress_table"});
  if (settings.has("table")) options.tables[""] = settings["table"].text;
  for (const Settings& entry : settings["tables"].children) options.tables[entry.name] = entry.text;
  for (const Settings& entry : settings["columns"].children)
    options.columns.push_back({entry.name, entry.text});
  return options;
}

}  // namespace rowcall::sink::sql
