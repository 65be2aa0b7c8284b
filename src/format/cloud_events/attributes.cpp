#include "format/cloud_events/attributes.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include "core/error.hpp"
#include "core/json_text.hpp"

namespace rowcall::format {
namespace {

bool has_four_digit_year(std::string_view time) { return time.find('-') == 4; }

/// RFC 3339 in UTC with the whole fraction, for a timestamp that has a zone or is in `zone`.
std::optional<std::string> in_utc(std::string time, const std::optional<cctz::time_zone>& zone) {
  constexpr std::size_t date_size = 10;
  if (time.size() <= date_size) return std::nullopt;
  if (time[date_size] == ' ') time[date_size] = 'T';
  cctz::time_point<cctz::seconds> second;
  const bool is_read = cctz::parse("%E4Y-%m-%dT%H:%M:%E*S%Ez", time, {}, &second) ||
                       (zone && cctz::parse("%E4Y-%m-%dT%H:%M:%E*S", time, *zone, &second));
  if (!is_read) return std::nullopt;

  std::string utc = cctz::format("%E4Y-%m-%dT%H:%M:%S", second, cctz::utc_time_zone());
  if (const std::size_t point = time.find('.'); point != std::string::npos)
    utc += time.substr(point, time.find_first_not_of("0123456789", point + 1) - point);
  return has_four_digit_year(utc) ? std::optional(utc + 'Z') : std::nullopt;
}

FieldText type_text(const CloudEventOptions& options, const Columns& records, const Columns& rows) {
  constexpr std::string_view user = "message.cloudevents.type";
  if (options.type) return {*options.type, &records, rows, user};
  const TextTemplate usual = are_events(rows)
                                 ? TextTemplate({options.type_prefix, ".", ""}, {"object", "verb"})
                                 : TextTemplate({options.type_prefix + "row"}, {});
  return {usual, nullptr, rows, user};
}

}  // namespace

bool is_attribute_text(std::string_view text) {
  if (!is_utf8(text)) return false;
  for (const char* at = text.begin(); at != text.end();) {
    const std::uint32_t code = utf8::unchecked::next(at);
    const bool is_control = code < 0x20U || (code >= 0x7FU && code < 0xA0U);
    const bool is_noncharacter =
        (code >= 0xFDD0U && code <= 0xFDEFU) || (code & 0xFFFEU) == 0xFFFEU;
    if (is_control || is_noncharacter) return false;
  }
  return true;
}

Attributes::Attributes(const CloudEventOptions& options, const Columns& records,
                       const Columns& rows)
    : options_(options) {
  filled_.push_back({"type", type_text(options, records, rows)});
  for (const auto& [name, text] : options.optional_attributes)
    filled_.push_back({name, {text, &records, rows, "The CloudEvents attribute " + name}});

  if (!options.time) {
    if (are_events(rows)) time_ = Field::find("event_time", nullptr, rows);
    return;
  }
  time_ = Field::require(*options.time, &records, rows, "message.cloudevents.time");
  const Type type = time_->type();
  if (type == Type::timestamp && !options.time_zone) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("An event's time needs a zone, and '{}' is stored without one. Set "
                            "message.cloudevents.time_zone.",
                            *options.time));
  }
  if (type != Type::timestamp && type != Type::zoned_timestamp && type != Type::text &&
      type != Type::null) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("message.cloudevents.time needs a timestamp, but '{}' has the type {}.",
                            *options.time, type_name(type)));
  }
}

std::span<const Attributes::Attribute> Attributes::of(const Record& record) {
  record.id.write_hex(id_.data());
  attributes_.assign(
      {{"specversion", "1.0"}, {"id", {id_.data(), id_.size()}}, {"source", options_.source}});
  for (Filled& attribute : filled_) {
    attribute.value.truncate(0);
    const FieldText::Filled filled = attribute.text.write(attribute.value, record);
    if (filled != FieldText::Filled::whole && &attribute == filled_.data()) {
      throw Error(ErrorKind::bad_data, "A field that the event's type needs is NULL or empty.");
    }
    if (filled == FieldText::Filled::null_field || attribute.value.size() == 0) continue;
    if (!is_attribute_text(attribute.value.view())) {
      throw Error(
          ErrorKind::bad_data,
          fmt::format(
              "The event's {} holds a control character or a noncharacter, or is not UTF-8.",
              attribute.name));
    }
    attributes_.push_back({attribute.name, attribute.value.view()});
  }
  if (time_) add_time(record);
  return attributes_;
}

void Attributes::add_time(const Record& record) {
  const Value time = record[*time_];
  if (time.is_null() || (time.type == Type::timestamp && !options_.time_zone && !options_.time))
    return;
  if (time.type == Type::zoned_timestamp && has_four_digit_year(time.text)) {
    attributes_.push_back({"time", time.text});
  } else if (auto utc = in_utc(std::string(time.text), options_.time_zone)) {
    converted_time_ = *std::move(utc);
    attributes_.push_back({"time", converted_time_});
  } else if (options_.time) {
    throw Error(ErrorKind::bad_data,
                fmt::format("'{}' must be a timestamp in the years 0 to 9999{}, to be the event's "
                            "time.",
                            *options_.time,
                            options_.time_zone ? "" : ", with a zone unless 'time_zone' is set"));
  }
}

}  // namespace rowcall::format
