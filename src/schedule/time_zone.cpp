#include "schedule/time_zone.hpp"

#include <algorithm>
#include <cctype>

namespace rowcall::schedule {
namespace {

/// cctz takes the name as a path, so it must not be able to leave the folder of zones.
bool looks_like_zone(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '/' || letter == '_' || letter == '+' ||
           letter == '-';
  };
  return !name.empty() && name.front() >= 'A' && name.front() <= 'Z' &&
         std::ranges::all_of(name, is_allowed);
}

}  // namespace

cctz::time_zone load_zone(const Settings& name) {
  cctz::time_zone zone;
  if (looks_like_zone(name.text) && cctz::load_time_zone(name.text, &zone)) return zone;
  name.fail(
      "'time_zone' must be an IANA name such as Europe/Berlin or UTC, with its capitals. This "
      "system's tzdata has no such zone.");
}

}  // namespace rowcall::schedule
