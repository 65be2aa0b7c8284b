#include "source/table/gap_conditions.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace rowcall::source {
namespace {

/// A row has had this id, so it fits the column's type, as the gap's last id may not.
Datum id_after(const Gap& gap) { return id_datum(gap.last + 1); }

/// Whether a query names a gap by its ends, rather than by each of its ids.
bool is_range(const Gap& gap) {
  constexpr Id widest_listed = 8;
  return gap.last >= gap.first + widest_listed;
}

}  // namespace

std::size_t cost_of_asking(const Gap& gap) {
  constexpr std::size_t for_a_range = 80;
  constexpr std::size_t for_an_id = 8;
  return is_range(gap) ? for_a_range
                       : for_an_id * static_cast<std::size_t>(gap.last - gap.first + 1);
}

std::size_t match_gaps(Where& where, std::span<const Gap> gaps) {
  constexpr std::size_t most_listed = 900;
  constexpr std::size_t most_ranges = 40;
  std::vector<Id> listed;
  Gaps ranges;
  std::size_t taken = 0;
  for (; taken < gaps.size() && listed.size() < most_listed && ranges.size() < most_ranges;
       ++taken) {
    const Gap& gap = gaps[taken];
    if (is_range(gap)) {
      ranges.push_back(gap);
      continue;
    }
    for (Id id = gap.first; id <= gap.last; ++id) listed.push_back(id);
  }
  const std::string& column = where.first_column();
  std::vector<std::string> choices;
  for (const Gap& gap : ranges) {
    const std::string above = gap.first == lowest_id ? ""
                                                     : fmt::format("{} >= {} AND ", column,
                                                                   where.bind(id_datum(gap.first)));
    choices.push_back(fmt::format("({}{} < {})", above, column, where.bind(id_after(gap))));
  }
  std::vector<std::string> places;
  for (const Id id : listed) places.push_back(where.bind(id_datum(id)));
  if (!places.empty()) choices.push_back(fmt::format("{} IN ({})", column, join(places, ",")));
  where.add(fmt::format("({})", join(choices, " OR ")));
  return taken;
}

Where& match_span(Where& where, std::span<const Gap> gaps) {
  if (gaps.front().first != lowest_id) where.from({id_datum(gaps.front().first)});
  return where.before({id_after(gaps.back())});
}

}  // namespace rowcall::source
