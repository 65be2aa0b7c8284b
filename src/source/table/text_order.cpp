#include "source/table/text_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/confidential.hpp"
#include "core/error.hpp"
#include "source/table/times.hpp"

namespace rowcall::source {
namespace {

constexpr std::string_view numerals = "0123456789";

[[noreturn]] void refuse_watermark(const Reader& reader, std::string_view reason) {
  throw Error(ErrorKind::bad_setup,
              fmt::format("The watermark {} {}", reader.layout().first().name, reason));
}

bool is_random_uuid(std::string_view text) {
  return text.size() == 36 && text[8] == '-' && text.substr(13, 2) == "-4" && text[18] == '-' &&
         text[23] == '-';
}

/// One run of digits in a text.
struct Counter {
  std::string_view before;
  std::size_t width = 0;
  std::size_t after = 0;

  Counter(std::string_view text, std::size_t start)
      : before(text.substr(0, start)),
        width(std::min(text.find_first_not_of(numerals, start), text.size()) - start),
        after(text.size() - start - width) {}

  /// The digits of a fraction sort rightly however many they are.
  bool is_fraction() const {
    return before.size() > 1 && before.back() == '.' &&
           numerals.find(before[before.size() - 2]) != std::string_view::npos;
  }

  /// How many digits another text has in its place, if that is built alike; else 0.
  std::size_t width_in(std::string_view text) const {
    if (!text.starts_with(before) || text.substr(before.size()).starts_with('0')) return 0;
    const Counter other(text, before.size());
    return other.after == after ? other.width : 0;
  }
};

/// `INV-100` sorts just after `INV-10`, and so do `INV-2` and `INV-11` a little further on. So the
/// rows from there show whether the counter has ever changed its width, wherever it stands now.
void refuse_unpadded(Reader& reader, const std::string& highest, const Counter& counter,
                     const Deadline& deadline) {
  if (counter.is_fraction() || counter.width_in(highest) == 0) return;
  constexpr std::size_t sampled = 32;
  const Tuple lowest{Datum::of_text(fmt::format("{}{:0<{}}", counter.before, 1, counter.width))};
  const Where range = reader.where().from(lowest).before({Datum::of_text(highest)});
  Scan sample;
  try {
    sample = reader.scan(range, sampled, deadline, Reader::Detail::order);
  } catch (const Error& error) {
    // A type that is only shown as text, such as an address, has an order of its own.
    if (error.kind() != ErrorKind::bad_data) throw;
  }
  std::string_view previous;
  std::string_view wider;
  std::string_view narrower;
  bool widens = false;
  for (std::size_t row = 0; row <= sample.size(); ++row) {
    const std::string_view text = row < sample.size() ? sample.first(row).text : highest;
    if (counter.width_in(text) == 0) continue;
    widens |= !previous.empty() && text.size() > previous.size();
    if (text.size() < previous.size() && wider.empty()) {
      wider = previous;
      narrower = text;
    }
    previous = text;
  }
  // From 2002 a counter does not come to 10500, so the wider numbers are an earlier series.
  const bool was_narrowed = !widens && highest[counter.before.size()] < '5';
  if (wider.empty() || was_narrowed) return;
  refuse_watermark(
      reader, fmt::format("is text, in which {} sorts below {}, so new rows would lie below the "
                          "position. Choose a column that only goes up, or give the number as "
                          "a column of your own 'select'.",
                          confidential(wider), confidential(narrower)));
}

/// Within a day, every time that has a space sorts below every one that has a T.
void refuse_two_spellings(Reader& reader, std::string_view highest, const Deadline& deadline) {
  constexpr std::size_t date_length = 10;
  if (highest.size() <= date_length || highest[date_length] != 'T') return;
  const Tuple border{Datum::of_text(highest.substr(0, date_length + 1))};
  const auto spaced = reader.newest(reader.where().before(border), deadline);
  if (!spaced || !spaced->place.front().text.starts_with(highest.substr(0, date_length))) return;
  const auto first = reader.oldest(reader.where().from(border), deadline);
  if (!first || time_of(spaced->place) <= time_of(*first)) return;
  refuse_watermark(
      reader,
      fmt::format("holds times in two spellings, so that {} sorts below {} and new rows "
                  "would lie below the position. Give them one spelling, in the table or "
                  "in your own 'select'.",
                  confidential(spaced->place.front().text), confidential(first->front().text)));
}

}  // namespace

void refuse_disordered_text(Reader& reader, const Deadline& deadline) {
  const Column& watermark = reader.layout().first();
  if (watermark.type != Type::text && watermark.type != Type::null) return;
  const auto newest = reader.newest(reader.where(), deadline);
  if (!newest || newest->place.front().type != Type::text) return;
  const std::string& highest = newest->place.front().text;
  if (is_random_uuid(highest)) {
    refuse_watermark(reader,
                     "holds random UUIDs, so most new rows would lie below the position. Choose a "
                     "column that only goes up.");
  }
  if (time_of(highest)) {
    refuse_two_spellings(reader, highest, deadline);
    return;
  }
  const std::size_t last_digit = highest.find_last_of(numerals);
  if (last_digit == std::string::npos || watermark.trait == Column::Trait::uuid) return;
  // The first run and the last, as in `17/2024` and `2024-17`.
  const std::set<std::size_t> starts{highest.find_first_of(numerals),
                                     highest.find_last_not_of(numerals, last_digit) + 1};
  for (const std::size_t start : starts)
    refuse_unpadded(reader, highest, Counter(highest, start), deadline);
}

}  // namespace rowcall::source
