#include "flow/lua/scalars.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "flow/decimal.hpp"

namespace rowcall::flow::lua {
namespace {

/// Its address is the registry's key for the boxes' metatable.
const char box_metatable = 0;

/// A box holds its type in one byte, then its text.
void push_box(lua_State* lua, Value value) {
  auto* bytes = static_cast<char*>(lua_newuserdatauv(lua, value.text.size() + 1, 0));
  bytes[0] = static_cast<char>(value.type);
  std::ranges::copy(value.text, bytes + 1);
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &box_metatable);
  lua_setmetatable(lua, -2);
}

int box_to_string(lua_State* lua) {
  make_text(lua, 1);
  return 1;
}

/// Binary has the length and the methods of a string.
void require_binary(lua_State* lua) {
  const Value box = *box_at(lua, 1);
  if (box.type != Type::binary) refuse("A number has neither fields nor a length.");
}

int box_length(lua_State* lua) {
  require_binary(lua);
  lua_pushinteger(lua, static_cast<lua_Integer>(box_at(lua, 1)->text.size()));
  return 1;
}

int box_index(lua_State* lua) {
  require_binary(lua);
  lua_pushliteral(lua, "");
  lua_pushvalue(lua, 2);
  lua_gettable(lua, -2);
  return 1;
}

}  // namespace

void register_boxes(lua_State* lua) {
  lua_newtable(lua);
  define(lua, "__tostring", box_to_string);
  define(lua, "__len", guarded<box_length>);
  define(lua, "__index", guarded<box_index>);
  lua_pushliteral(lua, "decimal");
  lua_setfield(lua, -2, "__name");
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &box_metatable);
}

void push_scalar(lua_State* lua, Value value) {
  if (value.is_null()) return lua_pushnil(lua);
  if (value.type == Type::boolean) return lua_pushboolean(lua, value.text == "true" ? 1 : 0);
  if (value.type == Type::integer || value.type == Type::decimal) {
    const auto whole = parse_number<lua_Integer>(value.text);
    if (whole) return lua_pushinteger(lua, *whole);
  }
  if (value.is_number() || value.type == Type::binary) return push_box(lua, value);
  push_text(lua, value.text);
}

void push_exact(lua_State* lua, std::string_view digits) {
  const bool whole = digits.find('.') == std::string_view::npos;
  push_scalar(lua, {whole ? Type::integer : Type::decimal, digits});
}

bool push_parsed(lua_State* lua, std::string_view text) {
  const std::string numeral(trim(text));
  if (numeral.find('\0') != std::string::npos) return false;
  if (lua_stringtonumber(lua, numeral.c_str()) == 0) return false;
  if (lua_isinteger(lua, -1) == 0 && numeral.find_first_of("eExX") == std::string::npos) {
    lua_pop(lua, 1);
    push_exact(lua, decimal::add(numeral.substr(numeral.starts_with('+') ? 1 : 0), "0"));
  }
  return true;
}

std::optional<Value> box_at(lua_State* lua, int index) {
  // The only other userdata are the libraries, which are empty.
  if (lua_type(lua, index) != LUA_TUSERDATA || lua_rawlen(lua, index) == 0) return std::nullopt;
  const auto* bytes = static_cast<const char*>(lua_touserdata(lua, index));
  return Value{static_cast<Type>(bytes[0]), {bytes + 1, lua_rawlen(lua, index) - 1}};
}

Number::Number(lua_State* lua, int index) {
  const auto written = [this](Type type, const char* end) {
    value_.type = type;
    length_ = end - buffer_.data();
  };
  if (lua_type(lua, index) != LUA_TNUMBER) {
    value_ = box_at(lua, index).value_or(Value{});
  } else if (lua_isinteger(lua, index) != 0) {
    written(Type::integer,
            std::to_chars(buffer_.begin(), buffer_.end(), lua_tointeger(lua, index)).ptr);
  } else if (const double real = lua_tonumber(lua, index); std::isfinite(real)) {
    // `to_chars` would write 100000 as 1e+05.
    written(Type::floating, fmt::format_to(buffer_.data(), "{}", real));
  } else {
    const std::string_view infinity = real > 0 ? "Infinity" : "-Infinity";
    value_ = {Type::floating, std::isnan(real) ? "NaN" : infinity};
  }
}

double Number::real() const {
  const auto real = parse_number<double>(text());
  if (!real) refuse("{} is out of range for a float.", display(value()));
  return *real;
}

std::string Number::digits() const {
  if (exact()) return std::string(text());
  if (!std::isfinite(real())) refuse("{} is not a finite number.", text());
  std::array<char, decimal::most_digits> room;
  return {room.begin(),
          std::to_chars(room.begin(), room.end(), real(), std::chars_format::fixed).ptr};
}

void make_plain(lua_State* lua, int index) {
  if (lua_type(lua, index) != LUA_TUSERDATA) return;
  const Number number(lua, index);
  if (!number.valid()) return;
  const auto whole =
      number.exact() ? parse_number<lua_Integer>(decimal::shortest(number.text())) : std::nullopt;
  whole ? lua_pushinteger(lua, *whole) : lua_pushnumber(lua, number.real());
  lua_replace(lua, index);
}

void make_text(lua_State* lua, int index) {
  if (const auto box = box_at(lua, index)) {
    push_text(lua, box->text);
    lua_replace(lua, index);
  } else if (lua_type(lua, index) == LUA_TNUMBER && lua_isinteger(lua, index) == 0 &&
             std::isfinite(lua_tonumber(lua, index))) {
    push_text(lua, Number(lua, index).text());
    lua_replace(lua, index);
  }
}

std::string_view describe(lua_State* lua, int index) {
  if (Number(lua, index).valid()) return "a number";
  switch (lua_type(lua, index)) {
    case LUA_TBOOLEAN:
      return "a boolean";
    case LUA_TSTRING:
      return "text";
    case LUA_TTABLE:
      return "a table";
    case LUA_TFUNCTION:
      return "a function";
    case LUA_TUSERDATA:
      return box_at(lua, index) ? "binary" : "a library";
    default:
      return "NULL";
  }
}

}  // namespace rowcall::flow::lua
