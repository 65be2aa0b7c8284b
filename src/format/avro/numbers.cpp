#include "format/avro/numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <ranges>

#include "core/text.hpp"
#include "format/avro/layout.hpp"

namespace rowcall::format::avro {
namespace {

/// An integer of any size that a decimal allows, built from its digits.
class Unscaled {
 public:
  /// Gives false for what is no digit.
  bool add_digits(std::string_view digits) {
    for (const char digit : digits) {
      if (digit < '0' || digit > '9') return false;
      chunk_ = chunk_ * 10 + (digit - '0');
      factor_ *= 10;
      if (factor_ == chunk_limit) add_chunk();
    }
    return true;
  }

  /// In two's complement, highest byte first, in as few bytes as hold it. Call it once.
  void write(Bytes& out, bool negative) {
    add_chunk();
    limbs_[size_++] = 0;  // Room for the sign.
    std::uint64_t carry = 1;
    for (std::size_t i = 0; negative && i < size_; ++i, carry >>= 32U) {
      carry += static_cast<std::uint32_t>(~limbs_[i]);
      limbs_[i] = static_cast<std::uint32_t>(carry);
    }
    const auto byte = [&](std::size_t i) {
      return static_cast<std::int8_t>(limbs_[i / 4] >> (8 * (i % 4)));
    };
    std::size_t bytes = 4 * size_;
    while (bytes > 1 && byte(bytes - 1) == (byte(bytes - 2) < 0 ? -1 : 0)) --bytes;

    write_long(out, static_cast<std::int64_t>(bytes));
    char* at = out.room(bytes);
    while (bytes > 0) *at++ = static_cast<char>(byte(--bytes));
    out.end_at(at);
  }

 private:
  static constexpr std::uint32_t chunk_limit = 1'000'000'000;

  void add_chunk() {
    std::uint64_t carry = std::exchange(chunk_, 0);
    for (std::size_t i = 0; i < size_; ++i, carry >>= 32U) {
      carry += std::uint64_t{limbs_[i]} * factor_;
      limbs_[i] = static_cast<std::uint32_t>(carry);
    }
    if (carry != 0) limbs_[size_++] = static_cast<std::uint32_t>(carry);
    factor_ = 1;
  }

  /// Lowest first. Each holds more than nine digits. Only the first `size_` are set.
  std::array<std::uint32_t, most_decimal_digits / 9 + 3> limbs_;
  std::size_t size_ = 0;
  /// Digits that are not in the limbs yet, and ten to the power of their number.
  std::uint32_t chunk_ = 0;
  std::uint32_t factor_ = 1;
};

/// The digits of a number from its first to its last that is not zero.
auto significant_digits(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  number.remove_prefix(std::min(number.find_first_of("123456789"), number.size()));
  return number.substr(0, number.find_last_of("123456789") + 1) |
         std::views::filter([](char character) { return character != '.'; });
}

}  // namespace

void write_double(Bytes& out, double number) {
  char* at = out.room(sizeof number);
  auto bits = std::bit_cast<std::uint64_t>(number);
  for (std::size_t i = 0; i < sizeof number; ++i, bits >>= 8U) *at++ = static_cast<char>(bits);
  out.end_at(at);
}

std::optional<double> exact_double(std::string_view number) {
  const std::optional<double> parsed = parse_number<double>(number);
  if (!parsed || !std::isfinite(*parsed)) return parsed;
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), *parsed, std::chars_format::scientific).ptr;
  return std::ranges::equal(significant_digits(number), significant_digits({text.data(), end}))
             ? parsed
             : std::nullopt;
}

bool write_decimal(Bytes& out, std::string_view number, int precision, int scale) {
  const bool negative = number.starts_with('-');
  number.remove_prefix(negative ? 1 : 0);
  std::string_view whole = number.substr(0, number.find('.'));
  std::string_view fraction = number.substr(std::min(whole.size() + 1, number.size()));
  if (whole == "0") whole = {};
  while (std::ssize(fraction) > scale && fraction.ends_with('0')) fraction.remove_suffix(1);
  if (std::ssize(fraction) > scale || std::ssize(whole) + scale > precision) return false;

  Unscaled unscaled;
  if (!unscaled.add_digits(whole) || !unscaled.add_digits(fraction)) return false;
  for (auto digits = std::ssize(fraction); digits < scale; ++digits) unscaled.add_digits("0");
  unscaled.write(out, negative);
  return true;
}

}  // namespace rowcall::format::avro
