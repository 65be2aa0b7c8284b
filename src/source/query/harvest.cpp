#include "source/query/harvest.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

namespace rowcall::source {

Harvest::Harvest(const Transaction& transaction, const PollStatement& poll, const std::string& sql,
                 std::size_t page_bytes, std::size_t most_bytes, const Deadline& deadline,
                 std::size_t most_rows)
    : transaction_(transaction),
      poll_(poll),
      relay_(deadline.stop_token(), [this] { abandon_.request_stop(); }),
      page_bytes_(page_bytes),
      rest_(
          transaction.connection().open({sql}, transaction.bound(Deadline(abandon_.get_token())))) {
  while (rest_ && bytes_ < most_bytes) {
    Page page = rest_->fetch({most_rows - rows_, page_bytes});
    columns_ = page.shared_columns();
    rows_ += page.size();
    bytes_ += page.bytes();
    if (!page.empty()) held_.push_back({std::move(page)});
    if (rest_->finished() || rows_ == most_rows) rest_.reset();
  }
}

bool Harvest::attach(Children& children, std::size_t most_bytes, const Deadline& deadline) {
  std::deque<Held> parents = std::exchange(held_, {});
  rows_ = bytes_ = 0;
  while (!parents.empty() && bytes_ < most_bytes) {
    Page& page = parents.front().page;
    Families families = children.attach(page, transaction_.connection(), deadline);
    std::vector<std::uint32_t> rest(page.size() - families.page.size());
    std::iota(rest.begin(), rest.end(), static_cast<std::uint32_t>(families.page.size()));
    page = page.select(rest);
    if (rest.empty()) parents.pop_front();

    columns_ = families.page.shared_columns();
    rows_ += families.page.size();
    bytes_ += families.page.bytes();
    if (held_.empty() || held_.back().page.bytes() + families.page.bytes() > page_bytes_) {
      held_.push_back({std::move(families.page), std::move(families.failures)});
      continue;
    }
    Held& last = held_.back();
    for (Failure& failure : families.failures) {
      last.failures.push_back(
          {static_cast<std::uint32_t>(failure.row + last.page.size()), std::move(failure.reason)});
    }
    for (std::size_t row = 0; row < families.page.size(); ++row)
      last.page.add_row(families.page, row);
  }
  return parents.empty();
}

std::size_t Harvest::distinct(std::span<const std::size_t> columns) const {
  std::unordered_set<std::string> met;
  for (const Held& held : held_) {
    for (std::size_t row = 0; row < held.page.size(); ++row)
      met.insert(held.page.pack(row, columns));
  }
  return met.size();
}

void Harvest::hash_rows() {
  for (Held& held : held_) {
    if (!held.hashes.empty()) return;
    held.hashes = poll_.hashes(held.page, true);
    twins_.number(held.hashes);
  }
}

Hash Harvest::digest() {
  hash_rows();
  Hash sum;
  for (const Held& held : held_) {
    for (const Hash& hash : held.hashes) sum = {sum.high + hash.high, sum.low + hash.low};
  }
  return sum;
}

bool Harvest::has_any(std::span<const Hash> hashes) {
  hash_rows();
  return std::ranges::any_of(hashes, [&](const Hash& hash) { return twins_.has_met(hash); });
}

void Harvest::number(Deliveries& deliveries, std::span<const std::size_t> key,
                     const Context& context) {
  hash_rows();
  twins_ = {};
  std::vector<std::uint64_t> numbers;
  for (Held& held : held_) {
    const std::vector<Hash> keys = hashes_of(held.page, key);
    for (std::size_t row = 0; row < keys.size(); ++row) {
      numbers.push_back(deliveries.number(held.hashes[row], keys[row]));
      held.ids.push_back(Deliveries::id(held.hashes[row], numbers.back()));
      if (context.exactly_once) held.imprints.push_back({held.hashes[row].low, numbers.back()});
    }
  }
  // The rows that are streamed are too many to list, so they share one number.
  if (rest_) stream_number_ = deliveries.number(Hash{});
  deliveries.save();
  if (context.per_poll && held_.size() == 1) regroup(numbers, deliveries);
}

void Harvest::regroup(const std::vector<std::uint64_t>& numbers, const Deliveries& deliveries) {
  std::map<std::pair<std::uint64_t, bool>, std::vector<std::uint32_t>> groups;
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    groups[{numbers[row], deliveries.was_delivered(held_.front().hashes[row])}].push_back(row);
  }
  held_.front().delivered = groups.begin()->first.second;
  if (groups.size() == 1) return;
  const Held all = std::move(held_.front());
  held_.clear();
  for (const auto& [delivery, rows] : groups) {
    Held& group = held_.emplace_back(all.page.select(rows));
    group.delivered = delivery.second;
    for (const std::uint32_t row : rows) {
      const auto failure = std::ranges::find(all.failures, row, &Failure::row);
      if (failure != all.failures.end()) {
        group.failures.push_back({static_cast<std::uint32_t>(group.ids.size()), failure->reason});
      }
      group.hashes.push_back(all.hashes[row]);
      group.ids.push_back(all.ids[row]);
      if (!all.imprints.empty()) group.imprints.push_back(all.imprints[row]);
    }
  }
}

Reading Harvest::next() {
  if (held_.empty()) {
    auto page = std::make_shared<Page>(rest_->fetch({.bytes = page_bytes_}));
    if (rest_->finished()) rest_.reset();
    std::vector<Hash> ids = poll_.hashes(*page, false);
    // The place in the result tells apart rows that are alike.
    for (Hash& id : ids) id = id.with({stream_number_, rows_++});
    return {.page = std::move(page), .ids = std::move(ids)};
  }
  Held held = std::move(held_.front());
  held_.pop_front();
  given_.push_back(std::move(held.hashes));
  return {.page = std::make_shared<Page>(std::move(held.page)),
          .ids = std::move(held.ids),
          .imprints = std::move(held.imprints),
          .failures = std::move(held.failures),
          .wants_receipt = true,
          .delivered_before = held.delivered};
}

}  // namespace rowcall::source
