#include "format/avro/times.hpp"

#include <chrono>

namespace rowcall::format::avro {
namespace {

constexpr std::size_t date_size = 10;
constexpr std::size_t clock_size = 8;

/// The number that the two digits at `at` make, or 10,000 if they are not digits.
unsigned two_digits(std::string_view text, std::size_t at) {
  const auto tens = static_cast<unsigned>(text[at] - '0');
  const auto ones = static_cast<unsigned>(text[at + 1] - '0');
  return tens > 9 || ones > 9 ? 10'000 : 10 * tens + ones;
}

}  // namespace

std::optional<std::int64_t> count_days(std::string_view date) {
  if (date.size() != date_size || date[4] != '-' || date[7] != '-') return std::nullopt;
  const unsigned year = 100 * two_digits(date, 0) + two_digits(date, 2);
  const unsigned month = two_digits(date, 5);
  const unsigned day = two_digits(date, 8);
  if (year < 1 || year > 9999 || month > 12 || day > 31) return std::nullopt;
  const std::chrono::year_month_day civil{std::chrono::year(static_cast<int>(year)),
                                          std::chrono::month(month), std::chrono::day(day)};
  if (!civil.ok()) return std::nullopt;
  return std::chrono::sys_days(civil).time_since_epoch().count();
}

std::optional<std::int64_t> count_time(std::string_view time, std::int64_t ticks_per_second) {
  if (time.size() < clock_size || time[2] != ':' || time[5] != ':') return std::nullopt;
  const unsigned hour = two_digits(time, 0);
  const unsigned minute = two_digits(time, 3);
  const unsigned second = two_digits(time, 6);
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  const std::int64_t whole = (hour * 3600 + minute * 60 + second) * ticks_per_second;
  if (time.size() == clock_size) return whole;
  if (time[clock_size] != '.') return std::nullopt;

  std::int64_t fraction = 0;
  std::int64_t unit = 1;
  for (const char digit : time.substr(clock_size + 1)) {
    if (digit < '0' || digit > '9' || unit == ticks_per_second) return std::nullopt;
    fraction = 10 * fraction + (digit - '0');
    unit *= 10;
  }
  return whole + fraction * (ticks_per_second / unit);
}

std::optional<std::int64_t> count_timestamp(std::string_view timestamp,
                                            std::int64_t ticks_per_second) {
  if (timestamp.ends_with('Z')) timestamp.remove_suffix(1);
  if (timestamp.size() <= date_size) return std::nullopt;
  const auto days = count_days(timestamp.substr(0, date_size));
  const auto time = count_time(timestamp.substr(date_size + 1), ticks_per_second);
  std::int64_t ticks = 0;
  if (!days || !time || __builtin_mul_overflow(*days * 86'400, ticks_per_second, &ticks) ||
      __builtin_add_overflow(ticks, *time, &ticks)) {
    return std::nullopt;
  }
  return ticks;
}

}  // namespace rowcall::format::avro
