#include "source/table/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/confidential.hpp"
#include "core/error.hpp"
#include "core/packing.hpp"

namespace rowcall::source {
namespace {

// Unsigned, so that the difference of any two ids wraps round instead of overflowing.
__extension__ using Distance = unsigned __int128;

void pack_distance(Packer& packer, Distance distance) {
  const auto high = static_cast<std::uint64_t>(distance >> 63U);
  packer.number(static_cast<std::uint64_t>(distance) << 1U | (distance >> 63U == 0 ? 0U : 1U));
  if (distance >> 63U != 0)
    packer.number(high).number(static_cast<std::uint64_t>(distance >> 127U));
}

Distance unpack_distance(Unpacker& unpacker) {
  const std::uint64_t low = unpacker.number();
  Distance distance = low >> 1U;
  if ((low & 1U) == 0) return distance;
  distance |= Distance{unpacker.number()} << 63U;
  return distance | Distance{unpacker.number()} << 127U;
}

}  // namespace

Id parse_id(Value value) {
  const bool negative = value.text.starts_with('-');
  const std::string_view digits = value.text.substr(negative ? 1 : 0);
  bool whole = !digits.empty() && digits.size() <= 38;
  Distance id = 0;
  for (const char digit : digits) {
    whole &= digit >= '0' && digit <= '9';
    id = id * 10 + (digit - '0');
  }
  if (!whole) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The watermark holds '{}', which is no whole number.",
                            confidential(display(value))));
  }
  return static_cast<Id>(negative ? -id : id);
}

Datum id_datum(Id id) { return {Type::integer, fmt::format("{}", id)}; }

std::string pack_gaps(const Gaps& gaps) {
  Packer packer;
  packer.number(gaps.size());
  Distance previous = 0;
  for (const Gap& gap : gaps) {
    pack_distance(packer, static_cast<Distance>(gap.first) - previous);
    previous = static_cast<Distance>(gap.last);
    pack_distance(packer, previous - static_cast<Distance>(gap.first));
  }
  return packer.take();
}

Gaps unpack_gaps(std::string_view packed) {
  Gaps gaps;
  for (Unpacker unpacker(packed); !unpacker.done();) {
    Distance previous = 0;
    for (std::uint64_t left = unpacker.number(); left > 0; --left) {
      const Distance first = previous + unpack_distance(unpacker);
      previous = first + unpack_distance(unpacker);
      gaps.push_back({static_cast<Id>(first), static_cast<Id>(previous)});
    }
  }
  std::ranges::sort(gaps, {}, &Gap::first);
  return gaps;
}

std::size_t count_gaps(const Gaps& gaps) {
  return gaps.size() - (!gaps.empty() && gaps.front().first == lowest_id ? 1 : 0);
}

bool in_gaps(const Gaps& gaps, Id id) {
  const auto gap = std::ranges::lower_bound(gaps, id, {}, &Gap::last);
  return gap != gaps.end() && gap->first <= id;
}

Gaps fill_gaps(const Gaps& gaps, std::span<const Id> found) {
  Gaps left;
  auto id = found.begin();
  for (Gap gap : gaps) {
    for (; id != found.end() && *id <= gap.last; ++id) {
      if (*id > gap.first) left.push_back({gap.first, *id - 1});
      gap.first = std::max(gap.first, *id + 1);
    }
    if (gap.first <= gap.last) left.push_back(gap);
  }
  return left;
}

}  // namespace rowcall::source
