#include "sink/sql/target.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "db/grammar.hpp"
#include "db/idioms.hpp"

namespace rowcall::sink::sql {
namespace {

std::vector<Fit> fits_of(const db::Table& table, bool rounds, const Access& access) {
  std::vector<Fit> fits;
  for (const Column& column : table.columns) {
    Fit& fit = fits.emplace_back(Fit{column.name, column.type});
    if (rounds) continue;
    fit.keeps_number = access.forms().keeps_number;
    if (column.type == Type::decimal) fit.places = column.scale;
    if (column.type == Type::integer || column.type == Type::date) fit.places = 0;
  }
  const Page times = rounds ? Page() : access.ask_about(table, access.forms().time_digits);
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (const auto column = find_column(table.columns, times.at(row, 0).text))
      fits[*column].places = parse_number<int>(times.at(row, 1).text);
  }
  return fits;
}

std::vector<std::size_t> key_of(const db::Table& table, const Options& options,
                                const Access& access) {
  if (options.key.empty() && table.primary_key.empty()) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The table {} has no primary key to upsert by. Name its unique columns "
                            "in the sink's 'key'.",
                            table.name));
  }
  const std::vector<std::string>& names = options.key.empty() ? table.primary_key : options.key;
  std::vector<std::size_t> key = require_columns(table.columns, names, "The table " + table.name);
  const auto is_key = [&](const std::vector<std::string>& unique) {
    return std::ranges::is_permutation(unique, key, {}, [&](const std::string& name) {
      return find_column(table.columns, name).value_or(SIZE_MAX);
    });
  };
  if (access.forms().upsert == db::WriteForms::Upsert::merge ||
      std::ranges::any_of(table.unique_keys, is_key))
    return key;
  throw Error(ErrorKind::bad_setup,
              fmt::format("The table {} has no unique index on just {}, which an upsert needs.",
                          table.name, join(names, ", ")));
}

}  // namespace

const db::WriteForms& Access::forms() const { return dialect.idioms().writes(); }

void Access::run(std::string_view form) const {
  if (!form.empty()) connection.execute({std::string(form)}, deadline);
}

Page Access::ask(std::string_view form) const {
  return form.empty() ? Page() : connection.query({std::string(form)}, deadline);
}

Page Access::ask_about(const db::Table& table, std::string_view form) const {
  Tuple names;
  for (const db::Token& token : db::lex(table.sql, dialect.grammar().syntax)) {
    if (token.is_name()) names.push_back(Datum::of_text(token.name()));
  }
  if (form.empty() || names.size() != 2) return {};
  const std::string query =
      fmt::format(fmt::runtime(trim(form)), dialect.placeholder(1), dialect.placeholder(2));
  return connection.query({query, std::move(names)}, deadline);
}

void require_transactions(const db::Table& table, const Access& access) {
  const Page engine = access.ask_about(table, access.forms().weak_engine);
  if (engine.empty()) return;
  throw Error(ErrorKind::bad_setup,
              fmt::format("The table {0} is kept by {1}, which cannot roll back, so a failed batch "
                          "would be written twice. Run: ALTER TABLE {2} ENGINE = InnoDB",
                          table.name, engine.at(0, 0).text, table.sql));
}

Target Target::learn(const std::string& name, const Options& options, const Access& access) {
  Target target{access.dialect.table(access.connection, name, access.deadline)};
  require_transactions(target.table, access);
  target.fits = fits_of(target.table, options.rounds, access);
  if (options.mode != Options::Mode::upsert) return target;
  target.key = key_of(target.table, options, access);
  target.has_rival_key = access.ask_about(target.table, access.forms().unique_indexes).size() > 1;
  return target;
}

}  // namespace rowcall::sink::sql
