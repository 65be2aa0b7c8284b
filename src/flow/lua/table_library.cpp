#include "flow/lua/input.hpp"
#include "flow/lua/library.hpp"
#include "flow/lua/operators.hpp"
#include "flow/lua/tables.hpp"

namespace rowcall::flow::lua {
namespace {

int insert_item(lua_State* lua) {
  if (lua_gettop(lua) == 3) make_plain(lua, 2);
  return call_replaced(lua);
}

int remove_item(lua_State* lua) {
  fill(lua, 1);
  const lua_Integer length = length_of(lua, 1);
  const lua_Integer position = luaL_optinteger(lua, 2, length);
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_pushvalue(lua, 1);
  lua_pushinteger(lua, position);
  lua_call(lua, 2, 1);
  set_length(lua, 1, position >= 1 && position <= length ? length - 1 : length);
  return 1;
}

int join_items(lua_State* lua) {
  fill(lua, 1);
  make_text(lua, 2);
  const std::string_view separator = lua_isnoneornil(lua, 2) ? "" : text_at(lua, 2);
  const lua_Integer first = luaL_optinteger(lua, 3, 1);
  const lua_Integer last = luaL_optinteger(lua, 4, length_of(lua, 1));
  luaL_Buffer out;
  luaL_buffinit(lua, &out);
  for (lua_Integer index = first; index <= last; ++index) {
    lua_rawgeti(lua, 1, index);
    make_text(lua, lua_gettop(lua));
    if (lua_isstring(lua, -1) == 0) {
      refuse("table.concat cannot join item {}, which is {}.", index, describe(lua, -1));
    }
    luaL_addvalue(&out);
    if (index == last) break;
    luaL_addlstring(&out, separator.data(), separator.size());
  }
  luaL_pushresult(&out);
  return 1;
}

/// Its upvalue is the script's own comparison, if it gave one.
int comes_before(lua_State* lua) {
  Sandbox::of(lua).work();
  if (!lua_isnil(lua, lua_upvalueindex(1))) return call_replaced(lua);
  lua_pushboolean(lua, is_less(lua, 1, 2, "table.sort") ? 1 : 0);
  return 1;
}

int sort_items(lua_State* lua) {
  lua_settop(lua, 2);
  lua_pushcclosure(lua, guarded<comes_before>, 1);
  return call_replaced(lua);
}

}  // namespace

void push_table_library(lua_State* lua) {
  luaopen_table(lua);
  // One can loop without end, and the other makes a table that keeps no notes.
  undefine(lua, {"move", "pack"});
  define(lua, "insert", guarded<insert_item>);
  define(lua, "remove", guarded<remove_item>);
  define(lua, "concat", guarded<join_items>);
  define(lua, "sort", sort_items);
}

}  // namespace rowcall::flow::lua
