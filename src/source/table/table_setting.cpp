#include "source/table/table_setting.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace rowcall::source {
namespace {

/// Spells a time that has a zone's offset as a column of this type does, since few databases read
/// one. As in PostgreSQL, the offset counts only if the column has a zone.
std::string without_zone_offset(std::string_view text, Type type) {
  constexpr std::size_t date_length = 10;
  constexpr std::size_t whole_length = 19;
  const std::size_t sign = text.find_first_of("+-", whole_length);
  const bool is_moment =
      type == Type::date || type == Type::timestamp || type == Type::zoned_timestamp;
  if (!is_moment || sign == text.npos) return std::string(text);
  std::string whole(text.substr(0, whole_length));
  const auto instant = parse_time(whole + std::string(text.substr(sign)));
  if (!instant) return std::string(text);
  if (type == Type::date) return whole.substr(0, date_length);
  // It may have more digits than a Time.
  const std::string fraction(text.substr(whole_length, sign - whole_length));
  if (type == Type::zoned_timestamp)
    return time_text(*instant).substr(0, whole_length) + fraction + 'Z';
  whole[date_length] = 'T';
  return whole + fraction;
}

Datum binary_datum(std::string_view text, const Column& column) {
  std::optional<std::string> bytes = from_base64(text);
  if (bytes) return {Type::binary, std::move(*bytes)};
  throw UsageError(fmt::format("'{}' is no value of {}. Write it in Base64, as messages have it.",
                               text, column.name));
}

}  // namespace

Setting table_setting() {
  using enum Setting::Kind;
  Setting table{
      .name = "table",
      .kind = group,
      .help = "Follows a watermark through a table, a view or a SELECT, and only reads.",
      .fields =
          {{.name = "name", .help = "The table or view, with its schema if need be."},
           {.name = "pattern",
            .kind = names,
            .help = "In place of `name`: one or more patterns with `*` and `?`, such as "
                    "`public.orders_*`. Each table that matches becomes a source of its own."},
           {.name = "exclude", .kind = names, .help = "Patterns of tables to leave out."},
           {.name = "find_every",
            .kind = duration,
            .help =
                "How often `pattern` looks for new tables, which are read from their beginning.",
            .fallback = "30s",
            .least = 100'000},
           {.name = "select",
            .kind = code,
            .help = "Your own SELECT, in place of `name`. It must give the watermark and have no "
                    "LIMIT; rowcall adds the position and the order."},
           {.name = "watermark",
            .kind = names,
            .help = "The column that only goes up, or several. One that is not unique gets the "
                    "key as its tie-breaker.",
            .required = true},
           {.name = "start",
            .kind = group,
            .help = "Where reading starts. It is fixed for good at the first run or poll. `now` "
                    "includes the rows that are in flight at that moment.",
            .required = true,
            .choices = {"now", "beginning"},
            .fields = {{.name = "after",
                        .kind = names,
                        .help = "Starts after this value of the watermark.",
                        .required = true}}},
           {.name = "where", .kind = code, .help = "A condition that rows must meet."},
           {.name = "columns", .kind = names, .help = "The columns to send. All by default."},
           {.name = "key",
            .kind = names,
            .help = "Columns that are unique, for a view or a SELECT. The primary key by default."},
           {.name = "order_wait",
            .kind = duration,
            .help = "How long later rows wait for an open writer, to keep order. A row that "
                    "commits after that is sent late. `0s` and `forever` are allowed.",
            .fallback = "30s"},
           {.name = "late_window",
            .kind = duration,
            .help = "How long to keep looking for rows whose writer could not be seen. `24h` by "
                    "default for whole numbers, else `5m`."},
           {.name = "watch_limit",
            .kind = integer,
            .help = "How many gaps between ids are watched, and how many rows `start: now` looks "
                    "back for writers that it cannot see. A gap that an open writer could fill is "
                    "kept whatever the limit.",
            .fallback = "100000",
            .least = 1}},
      .one_of = {"name", "select", "pattern"}};
  for (Setting& setting : children_settings()) table.fields.push_back(std::move(setting));
  return table;
}

Duration late_window(const Settings& table, const Layout& layout) {
  if (table.has("late_window")) return table["late_window"].duration();
  return layout.counts() ? Duration(std::chrono::hours(24)) : std::chrono::minutes(5);
}

Tuple parse_place(const std::vector<std::string>& texts, const Layout& layout) {
  std::vector<std::string_view> parts(texts.begin(), texts.end());
  if (texts.size() == 1 && layout.order.size() > 1) parts = split(texts.front(), ", ");
  if (parts.size() > layout.order.size()) {
    throw UsageError(fmt::format("'{}' has more values than the order {} has columns.",
                                 join(texts, ", "), layout.order_text()));
  }
  Tuple place;
  for (const std::string_view part : parts) {
    const Column& column = layout.column(layout.order[place.size()]);
    if (column.type == Type::binary) {
      place.push_back(binary_datum(part, column));
      continue;
    }
    const bool must_count = column.type == Type::integer || (place.empty() && layout.counts());
    const std::string_view digits = part.substr(part.starts_with('-') ? 1 : 0);
    const bool is_whole = !digits.empty() && digits.find_first_not_of("0123456789") == digits.npos;
    if (must_count && !is_whole) {
      throw UsageError(
          fmt::format("'{}' is no value of {}, which holds whole numbers. Write it "
                      "in digits alone.",
                      part, column.name));
    }
    // Anything else is left for the database to read in the column's own type.
    const bool is_number = must_count || (column.type == Type::null && parse_number<double>(part));
    const Type number = is_whole ? Type::integer : Type::floating;
    place.push_back({is_number ? number : Type::text, without_zone_offset(part, column.type)});
  }
  return place;
}

}  // namespace rowcall::source
