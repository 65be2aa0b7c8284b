#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "flow/lua/sandbox.hpp"

// Values that Lua's own types would spoil travel in a box: a userdata that holds a Value. These
// are decimals, floats that were read, integers past 64 bits, and binary.

namespace rowcall::flow::lua {

/// Gives boxes their metatable. Call it once, before any other function here.
void register_boxes(lua_State* lua);

/// `value` must not be `json`.
void push_scalar(lua_State* lua, Value value);
/// A result of the functions in `decimal`.
void push_exact(lua_State* lua, std::string_view digits);
/// Pushes the number that `text` spells, exactly if it has no exponent, or else gives false.
bool push_parsed(lua_State* lua, std::string_view text);

std::optional<Value> box_at(lua_State* lua, int index);

/// The number at a place on the stack, whatever holds it. Valid while that stays there.
class Number {
 public:
  Number(lua_State* lua, int index);

  /// False if what stands there is no number.
  bool valid() const { return value_.is_number(); }
  /// Whether `decimal` can work on its text.
  bool exact() const { return valid() && value_.type != Type::floating && text().back() <= '9'; }
  /// A float has the fewest digits that read back as itself.
  std::string_view text() const {
    return length_ > 0 ? std::string_view(buffer_.data(), length_) : value_.text;
  }
  Value value() const { return {value_.type, text()}; }
  double real() const;
  /// Its text with no exponent. Fails for NaN and the infinities.
  std::string digits() const;

 private:
  Value value_;
  std::array<char, 32> buffer_;
  std::size_t length_ = 0;
};

/// Turns a boxed number at `index` into the Lua integer that equals it, else the nearest float.
void make_plain(lua_State* lua, int index);
/// Turns a box at `index` into its text, and a finite float too, of which Lua would write only 14
/// digits.
void make_text(lua_State* lua, int index);

/// What stands at `index`, for an error message: "NULL", "text", "a table" and so on.
std::string_view describe(lua_State* lua, int index);

}  // namespace rowcall::flow::lua
