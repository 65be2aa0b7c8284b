#include "flow/lua/input.hpp"

#include "core/json_view.hpp"
#include "flow/lua/scalars.hpp"
#include "flow/lua/tables.hpp"
#include "flow/path.hpp"

namespace rowcall::flow::lua {
namespace {

// The addresses of these are keys: first in the registry, then in the tables themselves.
const char json_metatable = 0;
const char row_metatable = 0;
/// The latest `row`, which serves the next record too unless it was touched.
const char latest_row = 0;
/// A table from each name that was asked for to its column's number.
const char column_numbers = 0;

const char json_note = 0;
const char column_note = 0;
/// On a `row` that is not filled: a table from column numbers to the tables made for them so far.
const char nested_note = 0;

bool is_unfilled_row(lua_State* lua, int table) {
  const bool found = lua_rawgetp(lua, table, &nested_note) != LUA_TNIL;
  lua_pop(lua, 1);
  return found;
}

void clear_note(lua_State* lua, int table, const char& note) {
  lua_pushnil(lua);
  lua_rawsetp(lua, table, &note);
}

/// A column gives the same table each time, so that changes to it last.
void push_nested(lua_State* lua, int row, std::size_t column, std::string_view json) {
  if (lua_rawgetp(lua, row, &nested_note) != LUA_TTABLE) {
    lua_pop(lua, 1);
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, row, &nested_note);
  }
  const auto number = static_cast<lua_Integer>(column);
  if (lua_rawgeti(lua, -1, number) == LUA_TNIL) {
    lua_pop(lua, 1);
    push_value(lua, {Type::json, json}, &Sandbox::of(lua).page->columns()[column]);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, -3, number);
  }
  lua_remove(lua, -2);
}

void note_times(Sandbox& sandbox) {
  for (std::size_t column = 0; column < sandbox.page->width(); ++column) {
    const Value cell = sandbox.page->at(sandbox.record, column);
    if (is_time(cell.type)) sandbox.times.push_back(cell);
  }
}

void push_cell(lua_State* lua, int row, std::size_t column) {
  Sandbox& sandbox = Sandbox::of(lua);
  const Value cell = sandbox.page->at(sandbox.record, column);
  if (cell.type == Type::json) return push_nested(lua, row, column, cell.text);
  if (is_time(cell.type) && sandbox.times.empty()) note_times(sandbox);
  push_scalar(lua, cell);
}

/// For its fields, its notes and a few more, since growing a table is what costs most.
int room_for_row(lua_State* lua) { return static_cast<int>(Sandbox::of(lua).page->width()) + 5; }

void fill_row(lua_State* lua, int row) {
  const Sandbox& sandbox = Sandbox::of(lua);
  const Columns& columns = sandbox.page->columns();
  const int order = start_record(lua, row, room_for_row(lua));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (sandbox.page->at(sandbox.record, column).type == Type::absent) continue;
    push_text(lua, columns[column].name);
    push_cell(lua, row, column);
    columns[column].hidden ? set_hidden_field(lua, row) : add_field(lua, row, order);
  }
  lua_pop(lua, 1);
  make_strict(lua, row);
  clear_note(lua, row, nested_note);
}

void fill_from_json(lua_State* lua, int table, std::string_view json) {
  lua_rawgetp(lua, table, &column_note);
  const auto* column = static_cast<const Column*>(lua_touserdata(lua, -1));
  lua_pop(lua, 1);

  JsonWalker walker(json);
  const int order = walker.is_object() ? start_record(lua, table) : 0;
  for (lua_Integer index = 1; walker.next(); ++index) {
    Sandbox::of(lua).work();
    // The items of a list are described by the list's own column.
    const Column* inner = column;
    if (walker.is_object() && column != nullptr && walker.value().type == Type::json) {
      const auto found = find_column(column->fields, walker.name());
      inner = found ? &column->fields[*found] : nullptr;
    }
    walker.is_object() ? push_text(lua, walker.name()) : lua_pushinteger(lua, index);
    push_value(lua, walker.value(), inner);
    walker.is_object() ? add_field(lua, table, order) : set_entry(lua, table);
  }
  if (walker.is_object()) lua_pop(lua, 1);
  if (walker.is_object() && column != nullptr && column->shape != Column::Shape::unknown) {
    make_strict(lua, table);
  }
  clear_note(lua, table, json_note);
}

int filling_index(lua_State* lua) {
  fill(lua, 1);
  lua_gettable(lua, 1);
  return 1;
}

int filling_new_index(lua_State* lua) {
  fill(lua, 1);
  lua_settable(lua, 1);
  return 0;
}

int filling_length(lua_State* lua) {
  fill(lua, 1);
  lua_len(lua, 1);
  return 1;
}

std::optional<std::size_t> column_named_at(lua_State* lua, int key) {
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &column_numbers);
  lua_pushvalue(lua, key);
  if (lua_rawget(lua, -2) != LUA_TNIL) return lua_tointeger(lua, -1);
  if (lua_type(lua, key) != LUA_TSTRING) return std::nullopt;
  const auto column = find_column(Sandbox::of(lua).page->columns(), text_at(lua, key));
  if (column) {
    lua_pushvalue(lua, key);
    lua_pushinteger(lua, static_cast<lua_Integer>(*column));
    lua_rawset(lua, -4);
  }
  return column;
}

int row_index(lua_State* lua) {
  const Sandbox& sandbox = Sandbox::of(lua);
  const auto column = column_named_at(lua, 2);
  if (!column || sandbox.page->at(sandbox.record, *column).type == Type::absent) {
    lua_settop(lua, 2);
    return filling_index(lua);
  }
  push_cell(lua, 1, *column);
  return 1;
}

void register_metatable(lua_State* lua, const char& key, lua_CFunction index) {
  lua_newtable(lua);
  define(lua, "__index", index);
  define(lua, "__newindex", guarded<filling_new_index>);
  define(lua, "__len", guarded<filling_length>);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &key);
}

void push_unfilled(lua_State* lua, const char& metatable, int room) {
  lua_createtable(lua, 0, room);
  lua_rawgetp(lua, LUA_REGISTRYINDEX, &metatable);
  lua_setmetatable(lua, -2);
}

}  // namespace

void register_input(lua_State* lua) {
  register_metatable(lua, json_metatable, guarded<filling_index>);
  register_metatable(lua, row_metatable, guarded<row_index>);
}

void push_row(lua_State* lua) {
  Sandbox::of(lua).times.clear();
  if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &latest_row) == LUA_TTABLE &&
      is_untouched_row(lua, lua_gettop(lua))) {
    return;
  }
  // Let go first, for the last one may hold all the memory that there is.
  lua_pop(lua, 1);
  clear_note(lua, LUA_REGISTRYINDEX, latest_row);
  push_unfilled(lua, row_metatable, room_for_row(lua));
  lua_pushboolean(lua, 0);
  lua_rawsetp(lua, -2, &nested_note);
  lua_pushvalue(lua, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &latest_row);
}

void forget_columns(lua_State* lua) {
  lua_newtable(lua);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, &column_numbers);
}

void push_value(lua_State* lua, Value value, const Column* column) {
  if (value.type != Type::json) return push_scalar(lua, value);
  const JsonWalker walker(value.text);
  if (!walker.is_object() && !walker.is_array()) {
    return push_scalar(lua, json_value(value.text).view());
  }
  push_unfilled(lua, json_metatable, 8);
  push_text(lua, value.text);
  lua_rawsetp(lua, -2, &json_note);
  lua_pushlightuserdata(lua, const_cast<Column*>(column));
  lua_rawsetp(lua, -2, &column_note);
}

void fill(lua_State* lua, int table) {
  luaL_checktype(lua, table, LUA_TTABLE);
  if (const auto json = unread_json(lua, table)) {
    fill_from_json(lua, table, *json);
  } else if (is_unfilled_row(lua, table)) {
    fill_row(lua, table);
  } else {
    return;
  }
  adopt_table(lua, table);
}

bool is_untouched_row(lua_State* lua, int table) {
  const int nested = lua_rawgetp(lua, table, &nested_note);
  lua_pop(lua, 1);
  // A filling that failed half way leaves a record behind.
  return nested == LUA_TBOOLEAN && !is_record(lua, table);
}

std::optional<std::string_view> unread_json(lua_State* lua, int table) {
  const bool found = lua_rawgetp(lua, table, &json_note) == LUA_TSTRING;
  const auto json = found ? std::optional(text_at(lua, -1)) : std::nullopt;
  lua_pop(lua, 1);
  return json;
}

}  // namespace rowcall::flow::lua
