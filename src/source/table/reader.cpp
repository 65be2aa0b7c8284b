#include "source/table/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/confidential.hpp"
#include "core/error.hpp"
#include "core/message.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "db/grammar.hpp"
#include "db/idioms.hpp"
#include "source/hashes.hpp"
#include "source/seen.hpp"
#include "source/table/times.hpp"
#include "source/twins.hpp"

namespace rowcall::source {
namespace {

bool may_hold_times(Type type) {
  return type == Type::date || type == Type::timestamp || type == Type::zoned_timestamp ||
         type == Type::text || type == Type::null;
}

}  // namespace

Reader::Reader(db::Database& database, Layout layout)
    : database_(database),
      layout_(std::move(layout)),
      quoted_order_(quoted(layout_.order)),
      order_list_(join(quoted_order_, ", ")) {}

std::vector<std::string> Reader::quoted(std::span<const std::string> columns) const {
  std::vector<std::string> names;
  for (const std::string& name : columns) names.push_back(database_.dialect().quote(name));
  return names;
}

void Reader::follow_grants(const Settings& table, const Deadline& deadline) {
  if (!layout_.partly_granted) return;
  Layout granted = Layout::read(table, *database_.lease(deadline), database_.dialect(), deadline);
  granted.keep_order_of(layout_.identity());
  if (granted.order == layout_.order && granted.unique == layout_.unique) {
    layout_ = std::move(granted);
  }
}

Tuple Reader::typed(Tuple place) const {
  for (std::size_t i = 0; i < place.size(); ++i) {
    const Type type = layout_.column(layout_.order[i]).type;
    const bool is_moment = may_hold_times(type) && type != Type::text && type != Type::null;
    if (is_moment && parse_time(place[i].text)) place[i].type = type;
  }
  return place;
}

Tuple Reader::as_stored(Tuple place, const Deadline& deadline) {
  // Other databases read a text by the session's language, or not at all.
  if (database_.dialect().grammar().syntax != db::Syntax::common) place = typed(std::move(place));
  const Type type = layout_.first().type;
  if ((type != Type::text && type != Type::null) || !time_of(place)) return place;
  // A space sorts below a T, so where there is no row to go by it skips nothing.
  const auto top = newest(where(), deadline);
  const std::string stored = top ? top->place.front().text : "2000-01-01 00:00:00";
  std::string& text = place.front().text;
  const std::string typed = text;
  for (const bool padded : {false, true}) {
    if (oldest(where().at({place.front()}), deadline)) break;
    text = spell_time(typed, stored, padded);
  }
  return place;
}

Where Reader::where() const {
  Where where(database_.dialect(), quoted_order_);
  for (std::size_t i = 0; i < quoted_order_.size(); ++i) {
    if (layout_.column(layout_.order[i]).nullable) where.add(quoted_order_[i] + " IS NOT NULL");
  }
  return where;
}

std::string_view Reader::list_of(Detail detail) const {
  return detail == Detail::order ? std::string_view(order_list_) : "*";
}

db::Statement Reader::select(std::string_view list, const Where& where, Direction direction,
                             std::size_t limit) const {
  std::string sql = fmt::format(
      "{}SELECT {} FROM ({}) q{} ORDER BY {}", layout_.prelude, list, layout_.select,
      where.clause(),
      direction == Direction::forward ? order_list_ : join(quoted_order_, " DESC, ") + " DESC");
  if (limit != SIZE_MAX) sql = database_.dialect().limited(sql, limit);
  return {std::move(sql), where.parameters()};
}

Scan Reader::fetch(db::Rows& rows, Detail detail, const PageLimit& limit) const {
  Scan scan{.page = rows.fetch(limit)};
  scan.width = scan.page.width();
  scan.shape = shape_of(scan.page.columns(), scan.width);
  scan.complete = rows.finished();
  if (detail != Detail::order && layout_.hidden > 0) {
    Columns columns = scan.page.columns();
    for (std::size_t i = 1; i <= layout_.hidden; ++i) columns[columns.size() - i].hidden = true;
    scan.page.relabel(std::make_shared<const Columns>(std::move(columns)));
  }
  scan.order = require_columns(scan.page.columns(), layout_.order, layout_.name);
  std::vector<std::size_t> steady;
  for (std::size_t i = 0; i < scan.width; ++i) {
    if (std::ranges::count(layout_.restless, scan.page.columns()[i].name) == 0) steady.push_back(i);
  }
  scan.hashes = hashes_of(scan.page, steady);
  return scan;
}

Scan Reader::scan(const Where& where, std::size_t limit, const Deadline& deadline, Detail detail) {
  const bool with_children = detail == Detail::row_with_children && layout_.children;
  const db::Database::Lease connection = database_.lease(deadline);
  works_in_turns_ = connection->works_in_turns();
  if (with_children) connection->begin(db::Transaction::read_snapshot, deadline);
  Scan scan = read_page(*connection, where, Direction::forward, limit, detail, deadline);
  if (with_children) {
    attach_children(scan, *connection, deadline);
    database_.dialect().idioms().confirm_snapshot(*connection, deadline);
    connection->commit(deadline);
    note_size(scan);
  }
  return scan;
}

Scan Reader::scan_beside(const Where& where, std::size_t limit, const Deadline& deadline) const {
  const db::Database::Lease connection = database_.lease(deadline);
  const db::Statement statement = select("*", where, Direction::forward, limit);
  return fetch(*connection->open(statement, deadline), Detail::row, {});
}

Scan Reader::read_page(db::Connection& connection, const Where& where, Direction direction,
                       std::size_t limit, Detail detail, const Deadline& deadline) {
  if (detail != Detail::order) limit = rows_to_ask(limit);
  const db::Statement statement = select(list_of(detail), where, direction, limit);
  const Time asked = now();
  auto rows = connection.open(statement, deadline);
  quickest_answer_ = std::min(quickest_answer_, now() - asked);
  Scan scan = fetch(*rows, detail, {});
  rows.reset();
  scan.complete &= scan.size() < limit;
  if (!layout_.unique) {
    Twins().number(scan.hashes);
    if (!scan.complete) complete_last_tie(scan, connection, detail, deadline);
  }
  if (detail != Detail::order) note_size(scan);
  return scan;
}

void Reader::note_size(const Scan& scan) {
  if (scan.empty()) return;
  const std::size_t row_bytes = scan.page.bytes() / scan.size();
  // Each page costs a round trip. Where that is cheap, half pages save memory; a tandem halves
  // them.
  const std::size_t tenths =
      works_in_turns_ || quickest_answer_ > std::chrono::milliseconds(1) ? 9 : 5;
  rows_that_fit_ = std::max<std::size_t>(PageLimit{}.bytes / row_bytes * tenths / 10, 2);
}

void Reader::complete_last_tie(Scan& scan, db::Connection& connection, Detail detail,
                               const Deadline& deadline) {
  const Tuple last = scan.last_place();
  const db::Statement statement =
      select(list_of(detail), where().at(last), Direction::forward, SIZE_MAX);
  Scan tie = fetch(*connection.open(statement, deadline), detail, {.bytes = max_message_bytes});
  if (!tie.complete) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("More than {} of rows in {} have {} {}, and there is no primary key to "
                            "page them by. Name columns that are unique in 'key'.",
                            size_text(max_message_bytes), layout_.name, layout_.order_text(),
                            confidential(last)));
  }
  if (tie.page.columns() != scan.page.columns()) {
    throw Error(ErrorKind::transient, "The table's columns changed while it was being read.");
  }
  Twins().number(tie.hashes);
  const Seen had(Seen::pack(scan.hashes));
  for (std::size_t row = 0; row < tie.size(); ++row) {
    if (had.has(tie.hashes[row])) continue;
    scan.page.add_row(tie.page, row);
    scan.hashes.push_back(tie.hashes[row]);
  }
}

void Reader::attach_children(Scan& scan, db::Connection& connection, const Deadline& deadline) {
  Families families = layout_.children->attach(scan.page, connection, deadline);
  // With no tie-breaker the page cannot end early, so it grows past its usual size.
  while (!layout_.unique && families.page.size() < scan.size()) {
    const auto done = static_cast<std::uint32_t>(families.page.size());
    std::vector<std::uint32_t> rest(scan.size() - done);
    std::iota(rest.begin(), rest.end(), done);
    Families more = layout_.children->attach(scan.page.select(rest), connection, deadline);
    for (std::size_t row = 0; row < more.page.size(); ++row) families.page.add_row(more.page, row);
    for (Failure& failure : more.failures) {
      families.failures.push_back({failure.row + done, std::move(failure.reason)});
    }
  }
  scan.cut(families.page.size());
  scan.page = std::move(families.page);
  scan.failures = std::move(families.failures);
  scan.order = require_columns(scan.page.columns(), layout_.order, layout_.name);
}

Scan Reader::scan_back(const Where& where, std::size_t limit, const Deadline& deadline) {
  const db::Database::Lease connection = database_.lease(deadline);
  const db::Statement statement = select("*", where, Direction::back, rows_to_ask(limit));
  return fetch(*connection->open(statement, deadline), Detail::row, {});
}

void Reader::stream_back(const Where& where, Detail detail, const Deadline& deadline,
                         const std::function<bool(const Scan&)>& visit) {
  const Where settled = Where(where).before(ceiling(deadline));
  const db::Database::Lease connection = database_.lease(deadline);
  // In pages, because without a limit a planner would sort the whole table before its first row.
  constexpr std::size_t page_rows = 5000;
  connection->begin(db::Transaction::read_snapshot, deadline);
  for (Tuple above;;) {
    const Scan page = read_page(*connection, Where(settled).before(above), Direction::back,
                                page_rows, detail, deadline);
    if (!visit(page) || page.complete) break;
    above = page.last_place();
  }
  database_.dialect().idioms().confirm_snapshot(*connection, deadline);
  connection->commit(deadline);
}

Tuple Reader::ceiling(const Deadline& deadline) {
  if (layout_.ceiling.empty()) return {};
  return {Datum::of(database_.lease(deadline)->query({layout_.ceiling}, deadline).at(0, 0))};
}

std::optional<Reader::Edge> Reader::newest(const Where& where, const Deadline& deadline) {
  const Tuple bound = ceiling(deadline);
  std::optional<Edge> found = edge(where, deadline);
  at_ceiling_ = found && !bound.empty() && found->place.front().text >= bound.front().text;
  return at_ceiling_ ? edge(Where(where).before(bound), deadline) : found;
}

std::optional<Reader::Edge> Reader::edge(const Where& where, const Deadline& deadline) {
  const Type type = layout_.first().type;
  const bool timed = may_hold_times(type);
  const std::string list =
      timed ? fmt::format("{}, {} AS rowcall_clock", order_list_, database_.dialect().clock(type))
            : order_list_;
  const Page page =
      database_.lease(deadline)->query(select(list, where, Direction::back, 1), deadline);
  if (page.empty()) return std::nullopt;
  Edge found;
  for (std::size_t i = 0; i < quoted_order_.size(); ++i)
    found.place.push_back(Datum::of(page.at(0, i)));
  if (timed && time_of(found.place)) {
    found.clock = parse_time(page.at(0, quoted_order_.size()).text);
  }
  return found;
}

std::optional<Tuple> Reader::oldest(const Where& where, const Deadline& deadline) {
  const db::Database::Lease connection = database_.lease(deadline);
  const db::Statement statement = select(order_list_, where, Direction::forward, 1);
  const Scan found = fetch(*connection->open(statement, deadline), Detail::order, {});
  return found.empty() ? std::nullopt : std::optional(found.place(0));
}

std::int64_t Reader::count_unplaced(std::size_t most, const Deadline& deadline) {
  std::vector<std::string> tests;
  for (std::size_t i = 0; i < quoted_order_.size(); ++i) {
    if (layout_.column(layout_.order[i]).nullable) tests.push_back(quoted_order_[i] + " IS NULL");
  }
  if (tests.empty()) return 0;
  const std::string rows = database_.dialect().limited(
      fmt::format("SELECT 1 AS one FROM ({}) q WHERE {}", layout_.select, join(tests, " OR ")),
      most);
  const Page page = database_.lease(deadline)->query(
      {fmt::format("{}SELECT count(*) FROM ({}) n", layout_.prelude, rows)}, deadline);
  return parse_number<std::int64_t>(page.at(0, 0).text).value();
}

bool Reader::lacks_index(const Deadline& deadline) {
  // An index on the first column is enough; ties are few.
  const std::string sql =
      database_.dialect().limited(fmt::format("{}SELECT * FROM ({}) q ORDER BY {}", layout_.prelude,
                                              layout_.select, quoted_order_.front()),
                                  1);
  return database_.dialect().scans_everything(*database_.lease(deadline), {sql}, deadline);
}

}  // namespace rowcall::source
