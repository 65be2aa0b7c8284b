#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Avro's counts of time, from the texts that Values hold. Each gives nothing unless the count is
// exact, and the year is from 1 to 9999, beyond which common readers fail.

namespace rowcall::format::avro {

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t nanos_per_second = 1'000'000'000;

/// Days since 1970.
std::optional<std::int64_t> count_days(std::string_view date);

/// Ticks since midnight, for a time of day with no zone.
std::optional<std::int64_t> count_time(std::string_view time, std::int64_t ticks_per_second);

/// Ticks since 1970, for a timestamp that is in UTC or has no zone.
std::optional<std::int64_t> count_timestamp(std::string_view timestamp,
                                            std::int64_t ticks_per_second);

}  // namespace rowcall::format::avro
