// The functions that rewritten source calls, as rewrite.hpp shows.

#include <algorithm>

#include "core/text.hpp"
#include "flow/decimal.hpp"
#include "flow/lua/input.hpp"
#include "flow/lua/library.hpp"
#include "flow/lua/operators.hpp"
#include "flow/lua/tables.hpp"

namespace rowcall::flow::lua {
namespace {

int operate(lua_State* lua) {
  push_result(lua, Sandbox::of(lua).operations[lua_tointeger(lua, 3)], 1, 2);
  return 1;
}

int side_of_join(lua_State* lua) {
  make_text(lua, 1);
  if (lua_isstring(lua, 1) == 0) {
    refuse("{} is {}, which '..' cannot join.",
           Sandbox::of(lua).operations[lua_tointeger(lua, 2)].left, describe(lua, 1));
  }
  lua_settop(lua, 1);
  return 1;
}

int construct(lua_State* lua) {
  const lua_Integer entries = lua_tointeger(lua, 2);
  const bool open_ended = lua_toboolean(lua, 3) != 0;
  // The first entry tells a list from a record.
  const bool is_named = lua_rawgeti(lua, 1, 1) == LUA_TSTRING;
  lua_pop(lua, 1);
  push_table(lua, is_named ? static_cast<int>(entries) + 1 : 3);
  const int table = lua_gettop(lua);
  lua_Integer items = 0;
  for (lua_Integer entry = 0; entry < entries - (open_ended ? 1 : 0); ++entry) {
    if (lua_rawgeti(lua, 1, 2 * entry + 1) == LUA_TLIGHTUSERDATA) {
      lua_pop(lua, 1);
      lua_pushinteger(lua, ++items);
    }
    lua_rawgeti(lua, 1, 2 * entry + 2);
    set_entry(lua, table);
  }
  if (open_ended) {
    // The results of a closing call count as far as the last that is not nil.
    lua_Integer last = 0;
    for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) {
      last = std::max(last, lua_tointeger(lua, -2));
    }
    for (lua_Integer at = 2 * entries; at <= last; ++at) {
      lua_pushinteger(lua, ++items);
      lua_rawgeti(lua, 1, at);
      set_entry(lua, table);
    }
  }
  return 1;
}

/// Makes equal numbers the same key: an integer if they can be one, else their digits as text.
int canonical_key(lua_State* lua) {
  if (lua_isinteger(lua, 1) != 0) return 1;
  const Number number(lua, 1);
  if (!number.valid()) {
    make_text(lua, 1);
    return 1;
  }
  const std::string digits = number.digits();
  const std::string_view key = decimal::shortest(digits);
  const auto whole = parse_number<lua_Integer>(key);
  whole ? lua_pushinteger(lua, *whole) : push_text(lua, key);
  return 1;
}

int plain_number(lua_State* lua) {
  make_plain(lua, 1);
  return 1;
}

int remove_key(lua_State* lua) {
  fill(lua, 1);
  remove_entry(lua, 1, 2);
  return 0;
}

}  // namespace

void define_syntax_support(lua_State* lua) {
  define(lua, "_rc_operate", guarded<operate>);
  define(lua, "_rc_text", guarded<side_of_join>);
  define(lua, "_rc_table", guarded<construct>);
  define(lua, "_rc_key", guarded<canonical_key>);
  define(lua, "_rc_plain", guarded<plain_number>);
  define(lua, "_rc_remove", guarded<remove_key>);
  lua_pushlightuserdata(lua, nullptr);
  lua_setfield(lua, -2, "_rc_item");
}

}  // namespace rowcall::flow::lua
