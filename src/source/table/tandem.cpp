#include "source/table/tandem.hpp"

#include <algorithm>
#include <future>

#include "core/error.hpp"

namespace rowcall::source {
namespace {

/// A smaller half costs more in round trips than it saves.
constexpr std::size_t smallest_half = 500;
/// A guess that is too low reads a few rows twice, and one that is too high wastes its half.
constexpr double share_of_gaps_guessed = 0.875;
/// Keeps a guess within the range of an Id.
constexpr double greatest_sparseness = 1e12;

double sparseness_of(const Scan& scan) {
  const auto rows = static_cast<double>(scan.size());
  const Id half_span = parse_id(scan.first(scan.size() - 1)) / 2 - parse_id(scan.first(0)) / 2;
  const double missing = 2 * static_cast<double>(half_span) - rows;
  return std::clamp(missing / rows, 0.0, greatest_sparseness);
}

/// Adds the rows of `second` that follow those of `first`, whose last id is `reached`.
void join_halves(Scan& first, const Scan& second, Id reached) {
  std::size_t row = 0;
  while (row < second.size() && parse_id(second.first(row)) <= reached) ++row;
  first.page.reserve(first.size() + second.size(), second.page.bytes());
  for (; row < second.size(); ++row) {
    first.page.add_row(second.page, row);
    first.hashes.push_back(second.hashes[row]);
  }
}

}  // namespace

Scan Tandem::scan_after(const Tuple& position, std::size_t limit, const Deadline& deadline) {
  const std::size_t half = reader_.rows_to_ask(limit / 2);
  const bool splits = sparseness_ && !gave_up_ && half >= smallest_half && !position.empty() &&
                      reader_.gains_from_second_connection();
  Scan scan = splits ? scan_halves(position, half, deadline)
                     : reader_.scan(reader_.where().after(position), limit, deadline);
  if (scan.complete) {
    sparseness_.reset();
  } else if (scan.size() >= smallest_half) {
    sparseness_ = sparseness_of(scan);
  }
  return scan;
}

Scan Tandem::scan_halves(const Tuple& position, std::size_t half, const Deadline& deadline) {
  const Id guess =
      parse_id(position.front().view()) + static_cast<Id>(half) +
      static_cast<Id>(sparseness_.value_or(0) * share_of_gaps_guessed * static_cast<double>(half));
  std::future<Scan> ahead = std::async(std::launch::async, [&] {
    return reader_.scan_beside(reader_.where().after({id_datum(guess)}), half, deadline);
  });
  Scan first = reader_.scan(reader_.where().after(position), half, deadline);
  try {
    const Scan second = ahead.get();
    if (first.complete || second.page.columns() != first.page.columns()) return first;
    const Id reached = parse_id(first.first(first.size() - 1));
    if (guess <= reached) join_halves(first, second, reached);
  } catch (const Error&) {
    gave_up_ = true;  // If its rows are at fault, an ordinary scan will say so.
  }
  return first;
}

}  // namespace rowcall::source
