#include "db/postgres/matcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/json_list.hpp"
#include "db/postgres/native.hpp"

namespace rowcall::db::postgres {
namespace {

bool is_plain_text(const std::string& type) {
  return type == "text" || type == "character varying";
}

/// The type of a key that comes from no table, of which only its kind is known.
std::string likely_type(Type key, Type matched, const std::string& matched_type) {
  if (key == matched) return matched_type;
  if (key == Type::decimal) return "numeric";
  if (key == Type::floating) return "float8";
  if (key == Type::date) return "date";
  if (key == Type::timestamp) return "timestamp";
  return key == Type::zoned_timestamp ? "timestamptz" : "text";
}

/// One array for each column.
Tuple arrays_of(const Page& keys) {
  Tuple arrays;
  for (std::size_t column = 0; column < keys.width(); ++column) {
    const auto cell = [&](std::size_t row) { return keys.at(row, column); };
    arrays.push_back(
        json_list(std::views::iota(std::size_t{0}, keys.size()) | std::views::transform(cell)));
  }
  return arrays;
}

/// The rows of the arrays, as `rowcall_1`, `rowcall_2` and so on, numbered by `rowcall_n`.
std::string unnested(const std::vector<std::string>& types) {
  std::vector<std::string> arrays;
  std::string names;
  for (const std::string& type : types) {
    arrays.push_back(fmt::format("CAST(${} AS {}[])", arrays.size() + 1, type));
    names += fmt::format("rowcall_{}, ", arrays.size());
  }
  return fmt::format("unnest({}) WITH ORDINALITY rowcall_keys ({}rowcall_n)", join(arrays, ", "),
                     names);
}

/// Runs `work` so that the transaction can go on if a value makes it fail.
template <typename Work>
Page in_savepoint(Connection& connection, const Deadline& deadline, const Work& work) {
  const auto run = [&](const char* sql) { connection.query({sql}, deadline); };
  run("SAVEPOINT rowcall_match");
  try {
    Page page = work();
    run("RELEASE rowcall_match");
    return page;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_data) throw;
    run("ROLLBACK TO rowcall_match");
    run("RELEASE rowcall_match");
    throw;
  }
}

class PostgresMatcher final : public Matcher {
 public:
  PostgresMatcher(Match match, Connection& connection, const Deadline& deadline)
      : match_(std::move(match)), types_(native_types(connection, match_.table.sql, deadline)) {
    std::map<std::string, NativeType> of_key;
    if (!match_.key_table.empty()) of_key = native_types(connection, match_.key_table, deadline);
    std::set<std::string> indexable;
    for (std::size_t i = 0; i < match_.key.size(); ++i) {
      const Column& key = match_.key[i];
      const Column& matched = match_.matched[i];
      const std::string& own = types_[matched.name].base;
      const std::string& known = of_key[key.name].base;
      const std::string& type =
          key_types_.emplace_back(key.type == Type::integer ? "bigint"
                                  : known.empty() ? likely_type(key.type, matched.type, own)
                                                  : known);
      may_be_padded_.push_back(known.empty() && key.precision > 0 && is_plain_text(type));
      // Otherwise the server may convert the column, rather than the key.
      if (type == own || key.type == Type::integer || own == "text" ||
          (is_plain_text(type) && is_plain_text(own)) ||
          (own == "bpchar" && type == "character varying")) {
        indexable.insert(matched.name);
      }
    }
    for (const auto& index : index_columns(connection, match_.table.sql, deadline)) {
      const auto end = std::ranges::find_if_not(
          index, [&](const std::string& name) { return indexable.contains(name); });
      is_indexed_ |= end != index.begin();
      probes_ |= std::cmp_equal(end - index.begin(), match_.key.size());
    }
    connection.describe(statement(1, Guard::running_total, false), deadline);
  }

  bool is_indexed() const override { return is_indexed_; }

  Answers find(Connection& connection, const Page& keys, std::size_t allowance,
               const Deadline& deadline) const override {
    const std::size_t rows = most_rows(allowance);
    const auto hidden = std::ranges::count(match_.selected, true, &Column::hidden);
    // The server's count of bytes may be far too low, as for compressed JSON.
    const PageLimit limit{.bytes =
                              allowance + rows * 8 * (match_.selected.size() + 2 + 4 * hidden)};
    const auto ask = [&](Guard guard) {
      return connection
          .open({statement(allowance, guard, has_padding(keys)), arrays_of(keys)}, deadline)
          ->fetch(limit);
    };
    Page page = in_savepoint(connection, deadline, [&] {
      // Compiling the statement would take longer than running it.
      connection.query({"SELECT set_config('jit', 'off', true)"}, deadline);
      if (wary_for_ == 0) {
        if (Page found = ask(Guard::each_row); !lacks_values(found)) return found;
        wary_for_ = 20;
      }
      --wary_for_;
      return ask(Guard::running_total);
    });
    std::size_t whole = keys.size();
    if (!page.empty()) {
      const auto last = parse_number<int>(page.at(page.size() - 1, page.width() - 1).text).value();
      if (last < 0 || page.size() == rows || limit.reached_by(page)) whole = std::abs(last) - 1;
    }
    std::vector<std::uint32_t> ends = ends_of_keys(page, whole);
    return {std::move(page), std::move(ends)};
  }

  Page typed(Connection& connection, const Page& keys, const Deadline& deadline) const override {
    std::vector<std::string> bases;
    std::vector<std::string> values;
    for (const Column& column : match_.matched) {
      const NativeType& type = types_.at(column.name);
      bases.push_back(type.base);
      const std::string value = fmt::format("rowcall_{}", bases.size());
      // The cast pads a value, but would also cut or round one that does not fit.
      values.push_back(type.sized.empty()
                           ? value
                           : fmt::format("CASE WHEN {0}::{1} = {0} THEN {0}::{1} ELSE {0} END",
                                         value, type.sized));
    }
    const std::string sql =
        fmt::format("SELECT {} FROM {} ORDER BY rowcall_n", join(values, ", "), unnested(bases));
    return in_savepoint(connection, deadline,
                        [&] { return connection.query({sql, arrays_of(keys)}, deadline); });
  }

 private:
  /// How the server keeps a result small, since one cannot be broken off inside a transaction. A
  /// row that does not pass comes without its long values, and with its number negated.
  enum class Guard : std::uint8_t {
    each_row,       ///< No row may be long. This costs next to nothing.
    running_total,  ///< The row that passes the allowance is the last.
  };

  static bool lacks_values(const Page& page) {
    for (std::size_t row = 0; row < page.size(); ++row) {
      if (page.at(row, page.width() - 1).text.starts_with('-')) return true;
    }
    return false;
  }

  std::size_t most_rows(std::size_t allowance) const {
    return allowance / match_.least_row_bytes() + 1;
  }

  bool has_padding(const Page& keys) const {
    for (std::size_t column = 0; column < keys.width(); ++column) {
      for (std::size_t row = 0; may_be_padded_[column] && row < keys.size(); ++row) {
        if (keys.at(row, column).text.ends_with(' ')) return true;
      }
    }
    return false;
  }

  std::string filter(bool padded) const {
    std::vector<std::string> conditions;
    for (std::size_t i = 0; i < match_.key.size(); ++i) {
      const std::string column = match_.sql(match_.matched[i].name);
      // A key that fills its length with blanks is taken for a char(n).
      conditions.push_back(
          padded && may_be_padded_[i]
              ? fmt::format("{0} IN (rowcall_{1}, CASE length(rowcall_{1}) WHEN {2} THEN "
                            "rtrim(rowcall_{1}) END)",
                            column, i + 1, match_.key[i].precision)
              : fmt::format("{} = rowcall_{}", column, i + 1));
    }
    return match_.filter(std::move(conditions));
  }

  /// The selected columns as `c0`, `c1` and so on, and then the key's number.
  std::string matching(std::size_t rows, bool padded) const {
    std::vector<std::string> list;
    for (const Column& column : match_.selected) {
      list.push_back(fmt::format("{} AS c{}", match_.sql(column.name), list.size()));
    }
    std::vector<std::string> order = match_.order_sql();
    if (probes_) {
      // Left to choose, the planner often scans a large table once for every page of keys.
      return fmt::format(
          "SELECT m.*, rowcall_n FROM {0}, LATERAL (SELECT {1} FROM {2} WHERE {3}{4} LIMIT {5}) m "
          "LIMIT {5}",
          unnested(key_types_), join(list, ", "), match_.table.sql, filter(padded),
          order.empty() ? "" : " ORDER BY " + join(order, ", "), rows);
    }
    order.insert(order.begin(), "rowcall_n");
    return fmt::format("SELECT {}, rowcall_n FROM {}, {} WHERE {} ORDER BY {} LIMIT {}",
                       join(list, ", "), unnested(key_types_), match_.table.sql, filter(padded),
                       join(order, ", "), rows);
  }

  /// No more bytes than a column takes as JSON, found without reading it. Empty for a short one.
  std::string size_of(const Column& column, const std::string& name) const {
    constexpr int short_text = 100;
    const auto type = types_.find(column.name);
    if (column.hidden || column.type == Type::decimal || type == types_.end() ||
        !type->second.varies || (column.precision > 0 && column.precision <= short_text)) {
      return {};
    }
    const std::string& base = type->second.base;
    const bool has_length = is_plain_text(base) || base == "bpchar" || base == "bytea";
    return has_length ? fmt::format("coalesce(octet_length({}), 0)", name)
                      : fmt::format("coalesce(pg_column_size({}), 0) / 8", name);
  }

  std::string statement(std::size_t allowance, Guard guard, bool padded) const {
    std::vector<std::string> list;
    std::vector<std::string> sizes;
    std::vector<std::size_t> long_columns;
    for (const Column& column : match_.selected) {
      list.push_back(fmt::format("c{}", list.size()));
      if (std::string size = size_of(column, list.back()); !size.empty()) {
        sizes.push_back(std::move(size));
        long_columns.push_back(list.size() - 1);
      }
    }
    std::string rows = matching(most_rows(allowance), padded);
    if (sizes.empty()) return rows;

    const std::string size = fmt::format("(0::float8 + {})", join(sizes, " + "));
    std::string passes = fmt::format("{} <= {}", size, 16 * match_.least_row_bytes());
    rows = fmt::format("({}) found", rows);
    if (guard == Guard::running_total) {
      passes = fmt::format("total <= {}", allowance);
      rows = fmt::format(
          "(SELECT *, sum({0}) OVER (ROWS UNBOUNDED PRECEDING) AS total FROM {1}) sized "
          "WHERE total - {0} <= {2}",
          size, rows, allowance);
    }
    for (const std::size_t column : long_columns)
      list[column] = fmt::format("CASE WHEN {} THEN {} END", passes, list[column]);
    return fmt::format("SELECT {}, CASE WHEN {} THEN rowcall_n ELSE -rowcall_n END FROM {}",
                       join(list, ", "), passes, rows);
  }

  Match match_;
  std::map<std::string, NativeType> types_;
  std::vector<std::string> key_types_;
  std::vector<bool> may_be_padded_;
  bool is_indexed_ = false;
  /// Whether an index starts with all the matched columns.
  bool probes_ = false;
  /// For how many more queries long rows are expected.
  mutable int wary_for_ = 0;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(Match match, Connection& connection,
                                      const Deadline& deadline) {
  return std::make_unique<PostgresMatcher>(std::move(match), connection, deadline);
}

}  // namespace rowcall::db::postgres
