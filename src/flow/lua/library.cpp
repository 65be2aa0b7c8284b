#include "flow/lua/library.hpp"

#include "core/json_view.hpp"
#include "flow/lua/input.hpp"
#include "flow/lua/output.hpp"
#include "flow/lua/scalars.hpp"
#include "flow/lua/tables.hpp"

namespace rowcall::flow::lua {
namespace {

int protected_call(lua_State* lua) {
  luaL_checkany(lua, 1);
  const int status = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0);
  Sandbox& sandbox = Sandbox::of(lua);
  if (status == LUA_ERRMEM) sandbox.halt = Sandbox::Halt::memory;
  if (sandbox.halt != Sandbox::Halt::none) return lua_error(lua);
  luaL_checkstack(lua, 1, nullptr);
  lua_pushboolean(lua, status == LUA_OK ? 1 : 0);
  lua_insert(lua, 1);
  return lua_gettop(lua);
}

int type_of(lua_State* lua) {
  const auto box = box_at(lua, 1);
  if (!box) return call_replaced(lua);
  lua_pushstring(lua, box->is_number() ? "number" : "string");
  return 1;
}

int to_number(lua_State* lua) {
  if (!lua_isnoneornil(lua, 2)) return call_with_texts(lua);
  lua_settop(lua, 1);
  if (Number(lua, 1).valid()) return 1;
  make_text(lua, 1);
  if (lua_type(lua, 1) != LUA_TSTRING || !push_parsed(lua, text_at(lua, 1))) lua_pushnil(lua);
  return 1;
}

int next_pair(lua_State* lua) {
  lua_settop(lua, 2);
  if (!lua_isnil(lua, 1)) {
    fill(lua, 1);
    if (next_entry(lua, 1)) return 2;
  }
  lua_pushnil(lua);
  return 1;
}

int next_item(lua_State* lua) {
  if (lua_isnil(lua, 1)) return 0;
  fill(lua, 1);
  const lua_Integer index = luaL_optinteger(lua, 2, 0);
  if (index >= length_of(lua, 1)) return 0;
  lua_pushinteger(lua, index + 1);
  lua_rawgeti(lua, 1, index + 1);
  return 2;
}

template <lua_CFunction Next>
int iterate(lua_State* lua) {
  lua_settop(lua, 1);
  if (!lua_isnil(lua, 1)) luaL_checktype(lua, 1, LUA_TTABLE);
  lua_pushcfunction(lua, guarded<Next>);
  lua_insert(lua, 1);
  return 2;
}

int optional_field(lua_State* lua) {
  lua_settop(lua, 2);
  if (lua_isnil(lua, 1)) return 0;
  fill(lua, 1);
  push_optional_entry(lua, 1, 2);
  return 1;
}

int decode_json(lua_State* lua) {
  lua_settop(lua, 1);
  if (lua_isnil(lua, 1)) return 1;
  make_text(lua, 1);
  if (!is_json(text_at(lua, 1))) refuse("json.decode was given text that is not JSON.");
  push_value(lua, {Type::json, text_at(lua, 1)}, nullptr);
  return 1;
}

int encode_json(lua_State* lua) {
  lua_settop(lua, 1);
  Bytes json;
  write_as_json(lua, 1, json);
  push_text(lua, json.view());
  return 1;
}

int null_index(lua_State* /*lua*/) { return 0; }

/// Its upvalues are a library, and how to start the complaint about a name that it lacks.
int strict_index(lua_State* lua) {
  lua_pushvalue(lua, 2);
  if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) return 1;
  refuse("{} '{}'.", text_at(lua, lua_upvalueindex(2)), luaL_tolstring(lua, 2, nullptr));
}

/// Makes the library on top of the stack the `__index` of the metatable that replaces it there.
void make_metatable(lua_State* lua, const std::string& complaint) {
  lua_newtable(lua);
  lua_insert(lua, -2);
  push_text(lua, complaint);
  lua_pushcclosure(lua, guarded<strict_index>, 2);
  lua_setfield(lua, -2, "__index");
}

/// Pops a library and adds it to the globals below it, where no script can change it.
void add_library(lua_State* lua, const char* name) {
  make_metatable(lua, fmt::format("The library '{}' has no", name));
  lua_newuserdatauv(lua, 0, 0);
  lua_insert(lua, -2);
  lua_setmetatable(lua, -2);
  lua_setfield(lua, -2, name);
}

/// Pops a metatable and gives it to all values of the type of the one below it, which it pops too.
void set_type_metatable(lua_State* lua) {
  lua_setmetatable(lua, -2);
  lua_pop(lua, 1);
}

void push_base_functions(lua_State* lua) {
  luaopen_base(lua);
  lua_newtable(lua);
  for (const char* name : {"assert", "error", "select", "tonumber", "tostring", "type"}) {
    lua_getfield(lua, -2, name);
    lua_setfield(lua, -2, name);
  }
  lua_remove(lua, -2);
  define(lua, "tonumber", guarded<to_number>);
  define(lua, "tostring", call_with_texts);
  define(lua, "type", type_of);
  define(lua, "pcall", protected_call);
  define(lua, "next", guarded<next_pair>);
  define(lua, "pairs", iterate<next_pair>);
  define(lua, "ipairs", iterate<next_item>);
  define(lua, "get", guarded<optional_field>);
}

}  // namespace

void push_globals(lua_State* lua) {
  register_boxes(lua);
  register_tables(lua);
  register_input(lua);

  push_base_functions(lua);
  define_syntax_support(lua);
  push_math_library(lua);
  add_library(lua, "math");
  push_table_library(lua);
  add_library(lua, "table");
  luaopen_utf8(lua);
  wrap_functions(lua, call_with_texts);
  add_library(lua, "utf8");
  lua_newtable(lua);
  define(lua, "decode", guarded<decode_json>);
  define(lua, "encode", guarded<encode_json>);
  add_library(lua, "json");

  push_string_library(lua);
  lua_pushliteral(lua, "");
  lua_pushvalue(lua, -2);
  make_metatable(lua, "Text has no fields (json.decode reads JSON text), and no method");
  set_type_metatable(lua);
  add_library(lua, "string");

  // A field of NULL is NULL.
  lua_pushnil(lua);
  lua_newtable(lua);
  define(lua, "__index", null_index);
  set_type_metatable(lua);
}

void undefine(lua_State* lua, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    lua_pushnil(lua);
    lua_setfield(lua, -2, name);
  }
}

void wrap_functions(lua_State* lua, lua_CFunction wrapper) {
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
    if (!lua_isfunction(lua, -1)) continue;
    lua_pushvalue(lua, -2);
    lua_pushvalue(lua, -2);
    lua_pushcclosure(lua, wrapper, 1);
    lua_rawset(lua, -5);
  }
}

int call_with_texts(lua_State* lua) {
  for (int index = lua_gettop(lua); index > 0; --index) make_text(lua, index);
  return call_replaced(lua);
}

}  // namespace rowcall::flow::lua
