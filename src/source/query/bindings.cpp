#include "source/query/bindings.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "source/children/children.hpp"

namespace rowcall::source {

std::vector<Target> targets_of(std::span<const Receipt> receipts) {
  std::vector<Target> targets;
  targets.reserve(rows_in(receipts));
  for (std::uint32_t number = 0; number < receipts.size(); ++number) {
    const Receipt& receipt = receipts[number];
    const std::size_t first = targets.size();
    for (std::uint32_t row = 0; row < receipt.page->size(); ++row) targets.push_back({number, row});
    for (std::uint32_t record = 0; record < receipt.records.rows.size(); ++record) {
      targets[first + receipt.records.rows[record]].record = record;
    }
    for (const Failure& failure : receipt.records.failures) {
      targets[first + failure.row].failure = &failure.reason;
      targets[first + failure.row].incomplete = lacks_children(*receipt.page, failure.row);
    }
  }
  return targets;
}

Binding::Binding(const std::string& parameter, const Settings& bind)
    : parameter_(parameter), field_(parameter) {
  for (const Settings& entry : bind.children) {
    if (equal_ignoring_case(entry.name, parameter)) field_ = entry.text;
  }
  const std::string name = lower_case(field_);
  if (name == "sink.offset") from_ = From::offset;
  if (name == "sink.partition") from_ = From::partition;
  if (name == "sink.status") from_ = From::status;
  if (name == "failure.reason") from_ = From::reason;
  if (name.starts_with("row.")) {
    from_ = From::row;
    field_.erase(0, 4);
  }
}

void Binding::check(const Columns& rows, const Columns& records, std::string_view user) const {
  if (from_ != From::field && from_ != From::row) return;
  if (Field::find(field_, from_ == From::row ? nullptr : &records, rows)) return;
  std::vector<std::string> names = column_names(rows);
  for (const Column& column : records) names.push_back(column.name);
  throw Error(
      ErrorKind::bad_setup,
      fmt::format("{} needs a value for '{}', but neither the flow's output nor the polled row "
                  "has such a field.{} Otherwise say what to use in 'bind', as in {}: sink.offset.",
                  user, field_, suggestion(field_, names), parameter_));
}

Page Binding::values(std::span<const Receipt> receipts, std::span<const Target> targets,
                     std::string_view user) const {
  Page values(Columns{{.name = parameter_}});
  const auto add_answer = [&](std::int64_t answer) {
    values.add(answer < 0 ? Value{} : Datum::of(answer).view());
  };
  const Receipt* known = nullptr;
  std::optional<Field> in_record;
  std::optional<Field> in_row;
  for (const Target& target : targets) {
    const Receipt& receipt = receipts[target.receipt];
    const Page& rows = *receipt.page;
    const Page& records = *receipt.records.page;
    if (std::exchange(known, &receipt) != &receipt) {
      if (!receipt.records.rows.empty()) check(rows.columns(), records.columns(), user);
      in_record = Field::find(field_, &records.columns(), rows.columns());
      in_row = Field::find(field_, nullptr, rows.columns());
    }
    const Answer& answer = receipt.answers[target.row];
    switch (from_) {
      case From::offset:
        add_answer(answer.offset);
        break;
      case From::partition:
        add_answer(answer.partition);
        break;
      case From::status:
        add_answer(answer.status);
        break;
      case From::reason:
        values.add(target.failure != nullptr ? Value{Type::text, *target.failure} : Value{});
        break;
      case From::field:
      case From::row: {
        const auto& field = from_ == From::field && target.record ? in_record : in_row;
        const Value value =
            field ? field->get(records, target.record.value_or(0), rows, target.row) : Value{};
        values.add(value.is_null() ? Value{} : value);
      }
    }
  }
  return values;
}

}  // namespace rowcall::source
