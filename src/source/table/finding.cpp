#include "source/table/finding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/packing.hpp"
#include "core/text.hpp"

namespace rowcall::source {
namespace {

constexpr std::size_t most_rows_to_find = 500;

/// Those of the first `letters`. One from before a change of table must not be sought in the new
/// one.
std::vector<Tuple> locators_of(std::span<const state::DeadLetter> letters, const Reader& reader) {
  std::vector<Tuple> locators;
  for (const state::DeadLetter& letter : letters) {
    const Page located = Page::unpack(letter.locator);
    if (column_names(located.columns()) != reader.layout().locator()) break;
    Tuple& values = locators.emplace_back();
    for (std::size_t i = 0; i < located.width(); ++i) values.push_back(Datum::of(located.at(0, i)));
    if (locators.size() == reader.rows_to_ask(most_rows_to_find)) break;
  }
  return locators;
}

Where any_of_rows(const Reader& reader, std::span<const std::string> columns,
                  std::span<const Tuple> wanted) {
  const std::vector<std::string> quoted = reader.quoted(columns);
  const bool is_list = quoted.size() == 1;
  Where where = reader.where();
  std::vector<std::string> choices;
  for (const Tuple& values : wanted) {
    std::vector<std::string> terms;
    for (std::size_t i = 0; i < quoted.size(); ++i)
      terms.push_back((is_list ? "" : quoted[i] + " = ") + where.bind(values[i]));
    choices.push_back(join(terms, " AND "));
  }
  return where.add(is_list ? fmt::format("{} IN ({})", quoted.front(), join(choices, ","))
                           : fmt::format("({})", join(choices, " OR ")));
}

Scan single_row(const Scan& scan, std::uint32_t row) {
  Scan single{
      .page = scan.page.select({&row, 1}), .hashes = {scan.hashes[row]}, .order = scan.order};
  for (const Failure& failure : scan.failures) {
    if (failure.row == row) single.failures.push_back({0, failure.reason});
  }
  return single;
}

/// Gives each of `wanted` its row of `scan`. Gives nothing if that leaves a row over, since only
/// the server can tell which values it takes for equal.
std::vector<Scan> share_out(const Scan& scan, std::span<const std::size_t> columns,
                            std::span<const Tuple> wanted) {
  std::map<std::string, std::uint32_t> rows;
  for (std::uint32_t row = 0; row < scan.size(); ++row)
    rows.emplace(Packer().tuple(scan.page.tuple(row, columns)).take(), row);
  std::vector<Scan> found(wanted.size());
  std::vector<bool> taken(scan.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto row = rows.find(Packer().tuple(wanted[i]).take());
    if (row == rows.end()) continue;
    found[i] = single_row(scan, row->second);
    taken[row->second] = true;
  }
  if (std::ranges::count(taken, false) > 0) found.clear();
  return found;
}

/// Whether a key that `found` leaves without a row is only another spelling of one that has a row.
bool has_other_spellings(Reader& reader, std::span<const Tuple> keys, std::span<const Scan> found,
                         const Deadline& deadline) {
  std::vector<Tuple> missed;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (found[i].empty()) missed.push_back(keys[i]);
  }
  return !missed.empty() && missed.size() < keys.size() &&
         reader.oldest(any_of_rows(reader, reader.layout().key, missed), deadline);
}

Where with_key(const Reader& reader, const Tuple& key) {
  return reader.where().compare(reader.quoted(reader.layout().key), "=", key);
}

std::vector<Scan> find_by_keys(Reader& reader, std::span<const Tuple> keys,
                               const Deadline& deadline) {
  const Layout& layout = reader.layout();
  // A scan is complete only if it gives fewer rows than it asks for.
  const std::size_t fitting = reader.rows_to_ask(most_rows_to_find / layout.key.size() + 2) - 1;
  std::size_t count = layout.unique ? std::min(keys.size(), fitting) : 1;
  for (; count > 1; count /= 2) {
    const auto first = keys.first(count);
    const Scan scan = reader.scan(any_of_rows(reader, layout.key, first), count + 1, deadline);
    if (!scan.complete) continue;
    std::vector<Scan> found =
        share_out(scan, require_columns(scan.page.columns(), layout.key, layout.name), first);
    if (!found.empty() && !has_other_spellings(reader, first, found, deadline)) return found;
    break;
  }
  std::vector<Scan> found;
  for (const Tuple& key : keys.first(count)) {
    Scan& scan = found.emplace_back(reader.scan(with_key(reader, key), 2, deadline));
    if (scan.size() > 1) scan.cut(0);
  }
  return found;
}

/// For the first letters that share a place, the rows there that still have the letters' ids.
std::vector<Scan> find_unchanged(Reader& reader, std::span<const state::DeadLetter> letters,
                                 std::span<const Tuple> places, std::uint64_t id_seed,
                                 const Deadline& deadline) {
  const Scan tie = reader.scan(reader.where().at(places.front()), 2, deadline);
  std::unordered_map<Hash, std::uint32_t, Hash::Hasher> rows;
  for (std::uint32_t row = 0; row < tie.size(); ++row) rows[tie.hashes[row].with(id_seed)] = row;
  std::vector<Scan> found;
  for (std::size_t i = 0; i < places.size() && places[i] == places.front(); ++i) {
    const auto row = rows.find(letters[i].id);
    found.push_back(row == rows.end() ? Scan{} : single_row(tie, row->second));
  }
  return found;
}

}  // namespace

std::vector<Scan> find_parked(Reader& reader, std::span<const state::DeadLetter> letters,
                              std::uint64_t id_seed, const Deadline& deadline) {
  const std::vector<Tuple> locators = locators_of(letters, reader);
  if (locators.empty()) return std::vector<Scan>(1);
  return reader.layout().key.empty() ? find_unchanged(reader, letters, locators, id_seed, deadline)
                                     : find_by_keys(reader, locators, deadline);
}

bool has_moved_beyond(const Tuple& position, const state::DeadLetter& letter, const Scan& row,
                      Reader& reader, const Deadline& deadline) {
  const Layout& layout = reader.layout();
  if (!layout.sends_updates() || letter.content.empty()) return false;
  const Page parked = Page::unpack(letter.content);
  const auto has_moved = [&](std::size_t column) {
    const auto old = find_column(parked.columns(), row.page.columns()[column].name);
    return old && parked.at(0, *old).text != row.page.at(0, column).text;
  };
  if (std::ranges::none_of(row.order, has_moved)) return false;
  const Tuple key = row.page.tuple(0, require_columns(row.page.columns(), layout.key, layout.name));
  return reader.oldest(with_key(reader, key).after(position), deadline).has_value();
}

}  // namespace rowcall::source
