#include "sink/sql/fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"

namespace rowcall::sink::sql {
namespace {

constexpr std::size_t date_length = std::string_view("2024-03-31").size();
constexpr std::size_t seconds_length = std::string_view("2024-03-31T00:30:00").size();
constexpr std::string_view digits = "0123456789";

[[noreturn]] void refuse_rounding(const Fit& fit, Value value) {
  throw Error(ErrorKind::bad_data,
              fmt::format("The column '{}' would round {}. Widen it, round the value in the flow, "
                          "or give the sink 'round: true'.",
                          fit.column, display(value)));
}

/// The digits after the first point, less their trailing zeros.
std::int64_t fraction_digits(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return 0;
  text.remove_prefix(point + 1);
  text = text.substr(0, text.find_first_not_of(digits));
  return static_cast<std::int64_t>(text.find_last_not_of('0') + 1);
}

/// The places that a number needs once its exponent has been worked in.
std::int64_t places_of_number(std::string_view text) {
  const std::size_t mark = text.find_first_of("eE");
  if (mark == std::string_view::npos) return fraction_digits(text);
  std::string_view exponent = text.substr(mark + 1);
  if (exponent.starts_with('+')) exponent.remove_prefix(1);
  return fraction_digits(text) - parse_number<std::int32_t>(exponent).value_or(0);
}

void add_number(const Fit& fit, Value value, Page& page) {
  if (value.type == Type::boolean)
    return page.add({Type::integer, value.text == "true" ? "1" : "0"});
  const bool is_numeral = value.text.find_first_not_of("+-.0123456789eE") == std::string_view::npos;
  if (!is_numeral) return page.add(value);
  const std::int64_t places = places_of_number(value.text);
  if ((fit.places && places > *fit.places) ||
      (fit.keeps_number != nullptr && !fit.keeps_number(value)))
    refuse_rounding(fit, value);
  // PostgreSQL takes 5 for an integer, but not 5.00.
  if (fit.type == Type::integer && places == 0 && value.is_number() &&
      value.text.find_first_of("eE") == std::string_view::npos)
    value = {Type::integer, value.text.substr(0, value.text.find('.'))};
  page.add(value);
}

/// Whether it starts with an ISO 8601 date whose year has four digits.
bool has_date(std::string_view text) {
  return text.size() >= date_length && text[4] == '-' && text[7] == '-';
}

/// Whether what follows its date is nothing, or a time with seconds and no offset.
bool is_plain_moment(std::string_view text) {
  if (text.size() == date_length) return true;
  return text.size() >= seconds_length && (text[date_length] == 'T' || text[date_length] == ' ') &&
         text[seconds_length - 3] == ':' &&
         text.find_first_not_of("0123456789.Z", seconds_length) == std::string_view::npos;
}

/// Empty if it is no moment. The fraction is set aside, since a Time keeps only six digits.
std::optional<std::string> in_utc(std::string_view text) {
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::size_t zone = std::min(text.find_first_not_of(digits, point + 1), text.size());
  std::string whole = fmt::format("{}{}", text.substr(0, point), text.substr(zone));
  if (const std::size_t space = whole.find(' ', date_length + 1); space != std::string::npos)
    whole.erase(space, 1);
  const std::optional<Time> time = parse_time(whole);
  if (!time) return std::nullopt;
  std::string utc = time_text(*time);
  utc.pop_back();
  return utc.append(text.substr(point, zone - point));
}

/// `text` is in UTC, or has no zone.
void add_utc(const Fit& fit, std::string_view text, Page& page) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  const std::string_view time =
      text.size() > date_length ? text.substr(date_length + 1) : "00:00:00";
  const bool is_midnight = time.find_first_not_of("0:.") == std::string_view::npos;
  if (fit.type == Type::date && fit.places && !is_midnight)
    refuse_rounding(fit, {Type::text, text});
  Bytes& out = page.arena();
  out.append(text.substr(0, date_length));
  if (fit.type != Type::date) {
    out.append('T');
    out.append(time);
  }
  if (fit.type == Type::zoned_timestamp) out.append('Z');
  page.end_cell(fit.type);
}

/// A time without a zone counts as UTC, so that no session's zone can shift it.
void add_moment(const Fit& fit, Value value, Page& page) {
  if (fit.places && fraction_digits(value.text) > *fit.places) refuse_rounding(fit, value);
  if (fit.type == Type::time || !has_date(value.text)) return page.add(value);
  if (is_plain_moment(value.text)) return add_utc(fit, value.text, page);
  const std::optional<std::string> utc = in_utc(value.text);
  if (!utc) return page.add(value);
  add_utc(fit, *utc, page);
}

}  // namespace

void Fit::add(Value value, Page& page) const {
  if (value.is_null()) return page.add({});
  if (value.type == Type::binary) return page.add(value);
  switch (type) {
    case Type::text:
      return page.add({Type::text, value.text});
    case Type::integer:
    case Type::decimal:
      return add_number(*this, value, page);
    case Type::date:
    case Type::time:
    case Type::timestamp:
    case Type::zoned_timestamp:
      return add_moment(*this, value, page);
    default:
      return page.add(value);
  }
}

}  // namespace rowcall::sink::sql
