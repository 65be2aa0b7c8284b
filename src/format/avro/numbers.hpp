#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/bytes.hpp"

// Avro's binary encoding of numbers, from the texts that Values hold.

namespace rowcall::format::avro {

/// Also an `int`, a length, a count, and the number of a union's branch.
inline void write_long(Bytes& out, std::int64_t number) {
  char* at = out.room(10);
  std::uint64_t zigzag =
      (static_cast<std::uint64_t>(number) << 1U) ^ static_cast<std::uint64_t>(number >> 63U);
  for (; zigzag >= 0x80U; zigzag >>= 7U) *at++ = static_cast<char>(zigzag | 0x80U);
  *at++ = static_cast<char>(zigzag);
  out.end_at(at);
}

/// Also a `string`.
inline void write_bytes(Bytes& out, std::string_view bytes) {
  write_long(out, std::ssize(bytes));
  out.append(bytes);
}

void write_double(Bytes& out, double number);

/// The double whose shortest text has the digits of `number`, if there is one.
std::optional<double> exact_double(std::string_view number);

/// Writes `number` as a `decimal`. Gives false, having written nothing, if that would change it.
/// `precision` must not be above `most_decimal_digits`.
[[nodiscard]] bool write_decimal(Bytes& out, std::string_view number, int precision, int scale);

}  // namespace rowcall::format::avro
