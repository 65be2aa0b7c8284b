#include "engine/delivery/parcel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/confidential.hpp"
#include "core/text.hpp"

namespace rowcall::engine {
namespace {

/// A row that can be read again is kept in a dead letter only up to this size.
constexpr std::size_t largest_kept_row = std::size_t{1} << 20U;

bool is_among(const std::vector<Failure>& failures, std::uint32_t row) {
  return std::ranges::binary_search(failures, row, {}, &Failure::row);
}

/// Drops the records of the rows that `goes` picks.
template <typename Goes>
Records without(Records records, const Goes& goes) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t record = 0; record < records.rows.size(); ++record) {
    if (!goes(records.rows[record])) kept.push_back(record);
  }
  std::erase_if(records.rows, goes);
  records.page = std::make_shared<Page>(records.page->select(kept));
  return records;
}

Records sound_records(const source::Reading& reading) {
  if (reading.failures.empty()) return Records::of(reading.page);
  return without(Records::of(reading.page),
                 [&](std::uint32_t row) { return is_among(reading.failures, row); });
}

}  // namespace

format::Origin Parcel::origin(const Deadline& deadline) const {
  return {*reading.page, reading.ids, reading.key_columns, reading.late, deadline, rehearsal};
}

void Parcel::prepare(const Plan& plan, const Deadline& deadline) {
  prepared_at = now();
  legs.resize(plan.sinks.size());
  records = sound_records(reading);
  batch = std::make_shared<Batch>();
  if (!records.rows.empty()) records = plan.flow->run(std::move(records), deadline);
  while (!records.rows.empty()) {
    format::Encoded encoded = plan.encoder->encode(records, origin(deadline));
    std::ranges::copy(encoded.failures, std::back_inserter(records.failures));
    if (encoded.failures.empty() || !plan.encoder->per_poll()) {
      batch = std::move(encoded.batch);
      break;
    }
    // A poll's message spans all its records, and a sink that takes records would write these.
    records = without(std::move(records),
                      [&](std::uint32_t row) { return is_among(encoded.failures, row); });
  }
  std::ranges::copy(reading.failures, std::back_inserter(records.failures));
  std::ranges::stable_sort(records.failures, {}, &Failure::row);

  for (std::size_t i = 0; i < legs.size(); ++i) {
    if (!only_sink().empty() && only_sink() != plan.sinks[i].name) continue;
    Leg& leg = legs[i];
    leg.unconfirmed = batch->messages.size();
    leg.outcomes.resize(leg.unconfirmed);
    for (std::uint32_t message = 0; message < leg.unconfirmed; ++message) {
      leg.outcomes[message] = {
          message, reading.delivered_before ? sink::Verdict::accepted : sink::Verdict::unconfirmed};
    }
    if (reading.delivered_before) leg.accepted_before = std::exchange(leg.unconfirmed, 0);
  }
}

void Parcel::leave_out(const Plan& plan, std::size_t leg, std::vector<bool> known_rows,
                       const Deadline& deadline) {
  Leg& way = legs[leg];
  for (sink::Outcome& outcome : way.outcomes) {
    if (outcome.verdict != sink::Verdict::unconfirmed) continue;
    const Message& message = batch->messages[outcome.message];
    const auto is_known = [&](std::uint32_t row) -> bool { return known_rows[row]; };
    if (std::all_of(records.rows.begin() + message.first_record,
                    records.rows.begin() + message.end_record, is_known)) {
      outcome.verdict = sink::Verdict::accepted;
      --way.unconfirmed;
      ++way.accepted_before;
    } else if (plan.encoder->per_poll()) {
      const Records rest = without({records.page, records.rows, {}}, is_known);
      way.remainder = plan.encoder->encode(rest, origin(deadline)).batch;
    }
  }
  way.rows_before = std::move(known_rows);
}

std::size_t Parcel::reject_row(std::size_t leg, const sink::Rejection& rejection) {
  Leg& way = legs[leg];
  const auto first_row = [&](const sink::Outcome& outcome) {
    return rows_of(batch->messages[outcome.message]).first;
  };
  std::size_t rejected = 0;
  for (sink::Outcome& outcome : std::ranges::equal_range(
           way.outcomes, first_row(way.outcomes[rejection.message]), {}, first_row)) {
    if (outcome.verdict != sink::Verdict::unconfirmed) continue;
    outcome.verdict = sink::Verdict::rejected;
    way.rejections.push_back({outcome.message, rejection.reason});
    ++rejected;
  }
  way.unconfirmed -= rejected;
  return rejected;
}

bool Parcel::has_failed(std::uint32_t row) const { return is_among(records.failures, row); }

void Parcel::drop_bodies() {
  for (Leg& leg : legs) leg.remainder.reset();
  auto bare = std::make_shared<Batch>();
  bare->messages = batch->messages;
  batch = std::move(bare);
}

std::size_t Parcel::bytes() const {
  constexpr std::size_t overhead = 1024;
  const std::size_t flowed =
      records.page && records.page != reading.page ? records.page->bytes() : 0;
  const std::size_t messages =
      batch ? batch->bytes() + 2 * legs.size() * batch->messages.size() * sizeof(sink::Outcome) : 0;
  // A dead letter holds about as much as its row.
  const std::size_t letters =
      is_retry() ? reading.page->bytes() + retried.size() * overhead / 2 : 0;
  return overhead + reading.page->bytes() + rows() * sizeof(Hash) + letters +
         reading.imprints.size() * sizeof(source::Imprint) + flowed + messages;
}

bool Parcel::is_out() const {
  return std::ranges::any_of(legs, [](const Leg& leg) { return leg.out > 0; });
}

bool Parcel::is_settled() const {
  return std::ranges::all_of(legs, [](const Leg& leg) { return leg.unconfirmed == 0; });
}

std::size_t Parcel::accepted_so_far() const {
  std::size_t fewest = batch->messages.size();
  for (const Leg& leg : legs) {
    if (leg.outcomes.empty()) continue;
    fewest = std::min(fewest, leg.outcomes.size() - leg.unconfirmed - leg.rejections.size() -
                                  leg.accepted_before);
  }
  return fewest;
}

std::pair<std::uint32_t, std::uint32_t> Parcel::rows_of(const Message& message) const {
  return {records.rows[message.first_record], records.rows[message.end_record - 1]};
}

std::vector<Parcel::Casualty> Parcel::casualties(const Plan& plan) const {
  std::vector<Casualty> found;
  for (const Failure& failure : records.failures) {
    found.push_back({failure.row, only_sink(), revealed(failure.reason)});
  }
  for (std::size_t i = 0; i < legs.size(); ++i) {
    for (const sink::Rejection& rejection : legs[i].rejections) {
      const Message& message = batch->messages[rejection.message];
      for (std::uint32_t record = message.first_record; record < message.end_record; ++record) {
        const std::uint32_t row = records.rows[record];
        const bool was_accepted = !legs[i].rows_before.empty() && legs[i].rows_before[row];
        if (!was_accepted) found.push_back({row, plan.sinks[i].name, revealed(rejection.reason)});
      }
    }
  }
  const auto place = [](const Casualty& casualty) { return std::tie(casualty.row, casualty.sink); };
  std::ranges::stable_sort(found, {}, place);
  found.erase(std::ranges::unique(found, {}, place).begin(), found.end());
  return found;
}

state::Tally Parcel::tally(const std::vector<Casualty>& parked) const {
  state::Tally tally{.rows = static_cast<std::int64_t>(rows()),
                     .messages = std::ssize(batch->messages)};
  tally.late = reading.late && !is_retry() ? tally.rows : 0;
  for (std::size_t i = 0; i < parked.size(); ++i) {
    tally.parked += i == 0 || parked[i].row != parked[i - 1].row ? 1 : 0;
  }

  tally.filtered = tally.rows - std::ssize(records.failures);
  for (std::size_t i = 0; i < records.rows.size(); ++i) {
    const bool first_of_row = i == 0 || records.rows[i] != records.rows[i - 1];
    tally.filtered -= first_of_row && !has_failed(records.rows[i]) ? 1 : 0;
  }

  std::size_t accepted_before = batch->messages.size();
  for (const Leg& leg : legs) {
    if (!leg.outcomes.empty()) accepted_before = std::min(accepted_before, leg.accepted_before);
  }
  for (std::size_t message = 0; message < batch->messages.size(); ++message) {
    const auto accepted = [&](const Leg& leg) {
      return leg.outcomes.empty() || leg.outcomes[message].verdict == sink::Verdict::accepted;
    };
    tally.accepted += std::ranges::all_of(legs, accepted) ? 1 : 0;
  }
  tally.accepted -= std::min(tally.accepted, static_cast<std::int64_t>(accepted_before));
  return tally;
}

source::Receipt Parcel::receipt(const std::vector<Casualty>& parked) const {
  source::Receipt receipt{
      reading.page, {records.page, records.rows, {}}, std::vector<source::Answer>(rows())};
  for (const Casualty& casualty : parked) {
    auto& failures = receipt.records.failures;
    if (failures.empty() || failures.back().row != casualty.row) {
      failures.push_back({casualty.row, casualty.reason});
    }
  }
  // Backwards, so that the first sink with an answer of each kind has the last word.
  for (const Leg& leg : std::views::reverse(legs)) {
    for (const sink::Outcome& outcome : leg.outcomes) {
      const auto [first, last] = rows_of(batch->messages[outcome.message]);
      for (std::uint32_t row = first; row <= last; ++row) {
        source::Answer& answer = receipt.answers[row];
        if (outcome.status >= 0) answer.status = outcome.status;
        if (outcome.partition >= 0) answer = {answer.status, outcome.partition, outcome.offset};
      }
    }
  }
  return receipt;
}

source::Receipt Parcel::receipt_so_far() const {
  auto end =
      static_cast<std::uint32_t>(records.failures.empty() ? rows() : records.failures.front().row);
  for (const Leg& leg : legs) {
    const auto open = std::ranges::find_if(leg.outcomes, [](const sink::Outcome& outcome) {
      return outcome.verdict != sink::Verdict::accepted;
    });
    if (open != leg.outcomes.end())
      end = std::min(end, rows_of(batch->messages[open->message]).first);
  }
  source::Receipt part = receipt({});
  std::vector<std::uint32_t> first_rows(end);
  std::iota(first_rows.begin(), first_rows.end(), 0);
  part.page = std::make_shared<Page>(part.page->select(first_rows));
  part.answers.resize(end);
  std::erase_if(part.records.rows, [&](std::uint32_t row) { return row >= end; });
  return part;
}

std::string Parcel::reference(std::uint32_t row) const {
  if (is_retry()) return retried[row].reference;
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> parts;
  for (const std::size_t column : reading.locator_columns) {
    if (parts.size() == most_shown) break;
    parts.push_back(fmt::format("{} {}", reading.page->columns()[column].name,
                                display(reading.page->at(row, column))));
  }
  return join(parts, ", ");
}

std::string Parcel::locator(std::uint32_t row) const {
  return is_retry() ? retried[row].locator : reading.page->pack(row, reading.locator_columns);
}

state::DeadLetter Parcel::dead_letter(const Casualty& casualty) const {
  std::string content = reading.page->pack(casualty.row);
  const bool may_vanish = reading.wants_receipt || (reading.supersedes_letters && !reading.stays) ||
                          (is_retry() && !retried[casualty.row].content.empty());
  const bool is_lost = is_retry() && content == retried[casualty.row].locator;
  if ((content.size() > largest_kept_row || is_lost) && !may_vanish) content = {};
  return {.id = reading.ids[casualty.row],
          .sink = casualty.sink,
          .parked_at = calendar_now(),
          .reason = casualty.reason,
          .reference = reference(casualty.row),
          .locator = locator(casualty.row),
          .content = std::move(content)};
}

}  // namespace rowcall::engine
