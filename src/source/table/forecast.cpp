#include "source/table/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "source/table/bookmark.hpp"
#include "source/table/table_setting.hpp"

namespace rowcall::source {
namespace {

Forecast count_rows(Reader& reader, const Where& where, bool skips, const Deadline& deadline) {
  constexpr std::int64_t most_counted = 100'000;
  std::int64_t rows = 0;
  reader.stream_back(where, Reader::Detail::order, deadline,
                     [&](const Scan& scan) { return (rows += std::ssize(scan)) <= most_counted; });
  return {std::min(rows, most_counted), rows > most_counted, skips};
}

}  // namespace

std::string Forecast::sentence() const {
  if (rows == 0) return "No row that is in the table now will be skipped or repeated.";
  return fmt::format("{}{} {}", at_least ? "More than " : "", counted(rows, "row"),
                     skips ? "will be skipped, and never sent."
                           : "will be read again, and sent whether or not that was done before.");
}

Forecast forecast_move(const Context& context, const std::string& value, const Deadline& deadline) {
  const Settings& table = context.settings["table"];
  if (!table.given) throw UsageError("Only a table source has a position.");
  db::Database& database = context.database;
  const state::Progress saved = context.store.progress(context.name());
  Layout layout = Layout::read(table, *database.lease(deadline), database.dialect(), deadline);
  layout.keep_order_of(saved.identity);
  Reader reader(database, std::move(layout));

  const bool has_position = saved.identity == reader.layout().identity();
  if (has_position && saved.read_up_to == value) return {};
  const Tuple present = has_position ? Bookmark::position_in(saved) : Tuple{};
  if (value == "now") return count_rows(reader, reader.where().after(present), true, deadline);

  const Tuple target = value == "beginning"
                           ? Tuple{}
                           : reader.as_stored(parse_place({value}, reader.layout()), deadline);
  if (!target.empty()) {
    const Forecast ahead =
        count_rows(reader, reader.where().after(present).up_to(target), true, deadline);
    if (ahead.rows > 0) return ahead;
  }
  if (present.empty()) return {};
  return count_rows(reader, reader.where().after(target).up_to(present), false, deadline);
}

}  // namespace rowcall::source
