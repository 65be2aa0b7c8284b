#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "core/bytes.hpp"
#include "core/clock.hpp"
#include "core/error.hpp"
#include "core/value.hpp"

namespace rowcall {

/// Writes the byte strings that the state keeps: LEB128 numbers, and texts after their length.
/// Unlike JSON it holds any bytes, and costs little enough to run for every page.
class Packer {
 public:
  Packer& number(std::uint64_t number) {
    char* at = bytes_.room(10);
    for (; number >= 0x80U; number >>= 7U) *at++ = static_cast<char>(number | 0x80U);
    *at++ = static_cast<char>(number);
    bytes_.end_at(at);
    return *this;
  }
  Packer& text(std::string_view text) {
    number(text.size()).bytes_.append(text);
    return *this;
  }
  Packer& time(Time time) { return number(time.time_since_epoch().count()); }
  Packer& value(Value value) {
    return number(static_cast<std::uint64_t>(value.type)).text(value.text);
  }
  Packer& tuple(const Tuple& values) {
    number(values.size());
    for (const Datum& datum : values) value(datum.view());
    return *this;
  }

  std::string take() { return std::string(std::exchange(bytes_, {}).view()); }

 private:
  Bytes bytes_;
};

/// Reads what a Packer wrote, in the same order. Throws `bad_setup` if the bytes end early.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  std::uint64_t number() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1)[0]);
      number |= static_cast<std::uint64_t>(byte & 0x7FU) << (shift & 63U);
      if (byte < 0x80U) return number;
    }
  }
  std::string_view text() { return take(number()); }
  Time time() { return Time(Duration(number())); }
  Value value() {
    const auto type = static_cast<Type>(number());
    return {type, text()};
  }
  Tuple tuple() {
    Tuple values;
    for (std::uint64_t left = number(); left > 0; --left) values.push_back(Datum::of(value()));
    return values;
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Error(ErrorKind::bad_setup, "The state is damaged.");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace rowcall
