#include "db/mysql/matcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "db/adapter.hpp"
#include "db/json_list.hpp"
#include "db/mysql/dialect.hpp"
#include "db/mysql/names.hpp"

namespace rowcall::db::mysql {
namespace {

/// A type that holds every key of this kind, and an expression for the key that is in `name`.
std::pair<std::string, std::string> carrier_of(const Column& key, const std::string& name) {
  const std::string text = "LONGTEXT CHARACTER SET utf8mb4";
  switch (key.type) {
    case Type::boolean:
    case Type::integer:
      return {"DECIMAL(65, 0)", name};
    case Type::decimal:
      return {fmt::format("DECIMAL(65, {})", key.scale.value_or(30)), name};
    case Type::floating:
      return {"DOUBLE", name};
    case Type::date:
    case Type::timestamp:
    case Type::zoned_timestamp:
      return {"DATETIME(6)", name};
    case Type::binary:
      return {text, fmt::format("FROM_BASE64({})", name)};
    default:
      // Like a literal, and unlike a column, this takes the collation of what it is compared with.
      return {text, fmt::format("JSON_UNQUOTE(JSON_QUOTE({}))", name)};
  }
}

/// A part of a key, as its carrier takes it.
Value as_carried(Value value) {
  if (value.type == Type::boolean) return {Type::text, value.text == "true" ? "1" : "0"};
  // MySQL would read a long number as a double, and an unsigned one as negative.
  if (value.type == Type::json || value.type == Type::integer || value.type == Type::decimal)
    value.type = Type::text;
  if (value.type == Type::zoned_timestamp) value.text.remove_suffix(1);
  return value;
}

/// For each key that has no NULL, an array of its number and its values.
Datum numbered_keys(const Page& keys) {
  Page lists{Columns(1)};
  std::vector<Value> key;
  Bytes list;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const fmt::format_int number(row + 1);
    key.assign(1, Value{Type::integer, {number.data(), number.size()}});
    for (std::size_t column = 0; column < keys.width(); ++column)
      key.push_back(as_carried(keys.at(row, column)));
    list.truncate(0);
    if (std::ranges::none_of(key, &Value::is_null) && write_json_list(list, key))
      lists.add({Type::json, list.view()});
  }
  Datum all = json_list(std::views::iota(std::size_t{0}, lists.size()) |
                        std::views::transform([&](std::size_t row) { return lists.at(row, 0); }));
  all.type = Type::text;
  return all;
}

/// `text` as a number with no exponent, at the scale of `column` if it fits that.
std::optional<std::string> exact_number(std::string_view text, const Column& column) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  std::string_view whole = text.substr(0, text.find('.'));
  std::string fraction(text.substr(std::min(whole.size() + 1, text.size())));
  const std::string digits = std::string(whole) + fraction;
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  fraction.erase(fraction.find_last_not_of('0') + 1);
  const auto scale = static_cast<std::size_t>(column.scale.value_or(0));
  if (fraction.size() > scale) return std::nullopt;
  const char* sign = is_negative && (!whole.empty() || !fraction.empty()) ? "-" : "";
  fraction.resize(scale, '0');
  return fmt::format("{}{}{}{}", sign, whole.empty() ? "0" : whole, scale > 0 ? "." : "", fraction);
}

/// The server would take `12abc` for 12, so keys are read here.
std::optional<std::string> in_form_of(const Column& column, std::string_view text) {
  switch (column.type) {
    case Type::boolean:
      if (text != "0" && text != "1") return std::nullopt;
      return text == "1" ? "true" : "false";
    case Type::integer:
    case Type::decimal:
      return exact_number(trim(text), column);
    case Type::floating:
      if (text.find_first_of("nN") != std::string_view::npos) return std::nullopt;
      if (const auto number = parse_number<double>(trim(text))) return fmt::format("{}", *number);
      return std::nullopt;
    case Type::date:
    case Type::timestamp:
    case Type::zoned_timestamp: {
      const auto time = parse_time(trim(text));
      if (!time || text.ends_with("infinity")) return std::nullopt;
      std::string zoned = time_text(*time);
      if (column.type == Type::zoned_timestamp) return zoned;
      return zoned.substr(0, zoned.find(column.type == Type::date ? 'T' : 'Z'));
    }
    default:
      return std::string(text);
  }
}

class MysqlMatcher final : public Matcher {
 public:
  MysqlMatcher(Match match, Connection& connection, const Deadline& deadline)
      : match_(std::move(match)) {
    std::vector<std::string> list;
    for (const Column& column : match_.selected) list.push_back(column_sql(column.name));
    const std::vector<std::string> indexed = texts_of(
        TableName::of(match_.table.sql)
            .look_up(connection, "column_name", "statistics", "AND seq_in_index = 1", deadline),
        0);
    is_indexed_ = match_.table.is_view;
    std::string carriers;
    std::vector<std::string> conditions;
    for (std::size_t i = 0; i < match_.key.size(); ++i) {
      const Column& matched = match_.matched[i];
      const std::string name = fmt::format("rowcall_{}", i + 1);
      const auto [type, key] = carrier_of(match_.key[i], name);
      carriers += fmt::format(", {} {} PATH '$[{}]'", name, type, i + 1);
      conditions.push_back(column_sql(matched.name) + " = " + key);
      // Giving a TIMESTAMP makes the statement run in UTC, which is the zone of the keys.
      if (matched.type == Type::zoned_timestamp) list.push_back(column_sql(matched.name));
      const bool is_converted = matched.type == Type::text && match_.key[i].type != Type::text;
      is_indexed_ |= !is_converted && std::ranges::count(indexed, matched.name) > 0;
    }
    std::string order;
    for (const Match::Order& term : match_.order)
      order += fmt::format(", {}{}", column_sql(term.column), term.descending ? " DESC" : "");
    // Left to choose, the planner may scan the table, since it cannot know how many keys there are.
    select_ = fmt::format(
        "SELECT {}, rowcall_n FROM JSON_TABLE(?, '$[*]' COLUMNS (rowcall_n INT PATH '$[0]'{})) "
        "rowcall_keys {} {} WHERE {} ORDER BY rowcall_n{}",
        join(list, ", "), carriers, is_indexed_ ? "STRAIGHT_JOIN" : "JOIN", match_.table.sql,
        match_.filter(std::move(conditions)), order);
    connection.describe(select_, deadline);
  }

  bool is_indexed() const override { return is_indexed_; }

  Answers find(Connection& connection, const Page& keys, std::size_t allowance,
               const Deadline& deadline) const override {
    const std::size_t most_rows = allowance / match_.least_row_bytes() + 1;
    const auto hidden = std::ranges::count(match_.selected, true, &Column::hidden);
    // What a page takes for a row beyond its JSON.
    const std::size_t extra = 8 * match_.selected.size() + 40 * (hidden + keys.width() + 1);
    const PageLimit limit{most_rows, allowance + most_rows * extra};
    Page page =
        connection.open({dialect().limited(select_, most_rows), {numbered_keys(keys)}}, deadline)
            ->fetch(limit);
    std::size_t whole = keys.size();
    if (limit.reached_by(page))
      whole =
          parse_number<std::size_t>(page.at(page.size() - 1, page.width() - 1).text).value() - 1;
    std::vector<std::uint32_t> ends = ends_of_keys(page, whole);
    return {std::move(page), std::move(ends)};
  }

  Page typed(Connection& /*connection*/, const Page& keys,
             const Deadline& /*deadline*/) const override {
    Page page(match_.matched);
    for (std::size_t cell = 0; cell < keys.size() * keys.width(); ++cell) {
      const Column& column = match_.matched[cell % keys.width()];
      const Value key = keys.at(cell / keys.width(), cell % keys.width());
      const auto held = in_form_of(column, key.text);
      if (!held) {
        throw Error(ErrorKind::bad_data, fmt::format("Column '{}' cannot hold the value '{}'.",
                                                     column.name, display(key)));
      }
      page.add({column.type == Type::json ? Type::text : column.type, *held});
    }
    return page;
  }

 private:
  std::string column_sql(const std::string& name) const {
    return match_.table.sql + "." + dialect().quote(name);
  }

  Match match_;
  std::string select_;
  bool is_indexed_ = false;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(Match match, Connection& connection,
                                      const Deadline& deadline) {
  return std::make_unique<MysqlMatcher>(std::move(match), connection, deadline);
}

}  // namespace rowcall::db::mysql
