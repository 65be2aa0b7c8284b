#include "source/query/after_statement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory_resource>
#include <unordered_set>

#include "core/text.hpp"
#include "db/grammar.hpp"

namespace rowcall::source {

std::vector<Value> distinct_values(const Page& values, std::span<const std::uint32_t> rows) {
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_set<std::string_view> met(rows.size(), &memory);
  std::vector<Value> list;
  list.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    if (const Value value = values.at(row, 0); met.insert(value.text).second) list.push_back(value);
  }
  return list;
}

std::vector<AfterStatement> AfterStatement::parse(const Settings& setting, const Settings& bind,
                                                  const db::Dialect& dialect) {
  std::vector<AfterStatement> statements;
  try {
    for (const std::string& sql : db::split_statements(setting.text, dialect.grammar().syntax)) {
      statements.push_back(
          {sql, fmt::format("{}: {}", setting.place, setting.name), bind, dialect});
    }
  } catch (const Error& error) {
    setting.fail(fmt::format("{}: {}", setting.name, error.what()));
  }
  return statements;
}

AfterStatement::AfterStatement(const std::string& sql, std::string label, const Settings& bind,
                               const db::Dialect& dialect)
    : label_(std::move(label)),
      sql_(sql, dialect),
      shape_(db::SqlShape::of(sql, dialect.grammar().syntax)),
      pins_(db::pins_of(sql, dialect.grammar().syntax)),
      is_block_(db::is_bare_block(sql, dialect.grammar().syntax)) {
  if (shape_.controls_transaction) {
    throw UsageError(
        "rowcall begins and commits the transaction itself. Leave out BEGIN, COMMIT and ROLLBACK.");
  }
  if (is_block_ && !dialect.idioms().has_blocks()) {
    throw UsageError(
        "This database has no procedural blocks, so there can only be plain statements here.");
  }
  const auto& parameters = sql_.parameters();
  for (const auto& parameter : parameters) bindings_.emplace_back(parameter.name, bind);
  // Lists of two fields would also match pairs that no row has.
  takes_list_ =
      !is_block_ && !parameters.empty() &&
      std::ranges::all_of(parameters, [&](const auto& parameter) {
        return parameter.list && equal_ignoring_case(parameter.name, parameters.front().name);
      });
}

void AfterStatement::check(db::Connection& connection, const Deadline& deadline) const {
  try {
    if (!is_block_) connection.describe(text(), deadline);
  } catch (const Error& error) {
    throw error.kind() == ErrorKind::transient ? error : error.within(label_);
  }
}

Page AfterStatement::values(std::span<const Receipt> receipts, std::span<const Target> targets,
                            std::span<const Key> keys) const {
  std::vector<Page> parts;
  Columns columns;
  for (const Binding& binding : bindings_) {
    columns.push_back(
        parts.emplace_back(binding.values(receipts, targets, label_)).columns().front());
  }
  Page values(std::move(columns));
  for (std::size_t row = 0; row < targets.size(); ++row) {
    const Target& target = targets[row];
    const Page& polled = *receipts[target.receipt].page;
    for (std::size_t parameter = 0; parameter < parts.size(); ++parameter) {
      const Value value = parts[parameter].at(row, 0);
      const auto key = std::ranges::find(keys, parameter, &Key::parameter);
      const Value own = key == keys.end() ? value : polled.at(target.row, key->column);
      if (target.record && value.text != own.text) {
        throw Error(
            ErrorKind::bad_setup,
            fmt::format("{0} takes the key {1} from the flow's output, which has changed it, so it "
                        "would mark another row. Write :row.{1} for the value that was polled.",
                        label_, polled.columns()[key->column].name));
      }
      values.add(own);
    }
  }
  return values;
}

AfterStatement::Effect AfterStatement::run(const Transaction& transaction, const Page& values,
                                           std::span<const std::uint32_t> rows,
                                           const Deadline& deadline) const {
  if (takes_list_) return run_as_list(transaction, values, rows, deadline);
  Effect effect{.expected = std::ssize(rows)};
  if (is_block_ || !has_parameters()) {
    for (const std::uint32_t row : rows) {
      Tuple tuple;
      for (std::size_t column = 0; column < values.width(); ++column)
        tuple.push_back(Datum::of(values.at(row, column)));
      effect.counts.push_back(run_with(transaction, std::move(tuple), deadline));
    }
  } else {
    effect.counts = transaction.connection().execute_each(text(), values.select(rows), deadline);
  }
  for (const std::int64_t count : effect.counts)
    effect.changed = count < 0 ? -1 : effect.changed + count;
  return effect;
}

AfterStatement::Effect AfterStatement::run_as_list(const Transaction& transaction,
                                                   const Page& values,
                                                   std::span<const std::uint32_t> rows,
                                                   const Deadline& deadline) const {
  const std::vector<Value> list = distinct_values(values, rows);
  Effect effect{.expected = std::ssize(list)};
  const std::size_t longest = std::min(transaction.dialect().max_parameters() / bindings_.size(),
                                       transaction.dialect().grammar().longest_list);
  for (std::span<const Value> rest = list; !rest.empty();) {
    const std::span<const Value> part = rest.first(std::min(longest, rest.size()));
    rest = rest.subspan(part.size());
    db::Statement statement{sql_.render(part.size())};
    for (std::size_t i = 0; i < bindings_.size() * part.size(); ++i) {
      statement.parameters.push_back(Datum::of(part[i % part.size()]));
    }
    const std::int64_t count = transaction.connection().execute(statement, deadline);
    effect.changed = count < 0 ? -1 : effect.changed + count;
  }
  return effect;
}

std::int64_t AfterStatement::run_with(const Transaction& transaction, Tuple values,
                                      const Deadline& deadline) const {
  if (!is_block_) return transaction.connection().execute({text(), std::move(values)}, deadline);
  transaction.dialect().idioms().run_block(transaction.connection(), sql_.pieces(), values,
                                           deadline);
  return -1;
}

std::int64_t AfterStatement::run_once(const Transaction& transaction,
                                      const Deadline& deadline) const {
  const db::Idioms& idioms = transaction.dialect().idioms();
  try {
    if (shape_.has_plain_count || !idioms.counts_changes())
      return run_with(transaction, {}, deadline);
    auto before = idioms.changes_so_far(transaction.connection(), deadline);
    std::int64_t most = std::max<std::int64_t>(run_with(transaction, {}, deadline), 0);
    for (const auto& [table, changes] : idioms.changes_so_far(transaction.connection(), deadline)) {
      most = std::max(most, changes - before[table]);
    }
    return most;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient || error.kind() == ErrorKind::cancelled) throw;
    throw Error(ErrorKind::bad_setup, error.within(label_).what());
  }
}

}  // namespace rowcall::source
