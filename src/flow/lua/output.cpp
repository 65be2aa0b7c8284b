#include "flow/lua/output.hpp"

#include "flow/each_record.hpp"
#include "flow/lua/input.hpp"
#include "flow/lua/scalars.hpp"
#include "flow/lua/tables.hpp"
#include "flow/nested_json.hpp"
#include "flow/path.hpp"

namespace rowcall::flow::lua {
namespace {

constexpr int most_depth = 100;

/// Calls `use` with what stands at `index`, which is no table.
void with_scalar(lua_State* lua, int index, const auto& use) {
  switch (lua_type(lua, index)) {
    case LUA_TNIL:
      return use(Value{});
    case LUA_TBOOLEAN:
      return use(Value{Type::boolean, lua_toboolean(lua, index) != 0 ? "true" : "false"});
    case LUA_TSTRING:
      return use(Value{Type::text, text_at(lua, index)});
    case LUA_TNUMBER:
      return use(Number(lua, index).value());
    default:
      if (const auto box = box_at(lua, index)) return use(*box);
      refuse("The result holds {}, which a message cannot.", describe(lua, index));
  }
}

/// A string that is one of the record's dates or times takes its type back.
Type type_of_text(const Sandbox& sandbox, std::string_view text) {
  for (const Value& time : sandbox.times) {
    if (time.text == text) return time.type;
  }
  return Type::text;
}

/// Calls `use` with the name, which is empty in a list, and the place of each value in a table.
void for_each_entry(lua_State* lua, int table, const auto& use) {
  luaL_checkstack(lua, LUA_MINSTACK, nullptr);
  if (push_field_names(lua, table)) {
    const int names = lua_gettop(lua);
    for (lua_Integer at = 1; lua_rawgeti(lua, names, at) != LUA_TNIL; ++at) {
      Sandbox::of(lua).work();
      if (lua_type(lua, -1) == LUA_TSTRING) {
        const std::string_view name = text_at(lua, -1);
        lua_rawget(lua, table);
        use(name, names + 1);
      }
      lua_settop(lua, names);
    }
    return lua_settop(lua, names - 1);
  }
  const bool named = is_record(lua, table);
  const int key = lua_gettop(lua) + 1;
  lua_Integer count = 0;
  for (lua_pushnil(lua); next_entry(lua, table); lua_pop(lua, 1)) {
    Sandbox::of(lua).work();
    const bool has_name = lua_type(lua, key) == LUA_TSTRING;
    if (named ? !has_name : lua_tointeger(lua, key) != ++count) {
      refuse("A table in the result must have only names as keys, or only 1, 2, 3 and so on.");
    }
    use(named ? text_at(lua, key) : std::string_view(), key + 1);
  }
}

class TableWriter {
 public:
  TableWriter(lua_State* lua, Bytes& out) : lua_(lua), out_(&out), start_(out.size()) {}

  void write(int index, int depth = 0) {
    if (lua_type(lua_, index) != LUA_TTABLE) {
      with_scalar(lua_, index, [this](Value value) { write_nested(*out_, value); });
    } else if (const auto json = unread_json(lua_, index)) {
      write_nested(*out_, {Type::json, *json});
    } else {
      write_entries(index, depth + 1);
    }
    limit_row_bytes(out_->size() - start_);
  }

 private:
  void write_entries(int table, int depth) {
    if (depth > most_depth) {
      refuse("A table in the result holds itself, or is nested more than {} deep.", most_depth);
    }
    fill(lua_, table);
    NestedJson json(*out_, is_record(lua_, table));
    for_each_entry(lua_, table, [&](std::string_view name, int value) {
      json.start_entry(name);
      write(value, depth);
    });
    json.close();
  }

  lua_State* lua_;
  Bytes* out_;
  std::size_t start_;
};

void add_record(lua_State* lua, int table, RecordBuilder& records) {
  if (lua_type(lua, table) == LUA_TTABLE && is_untouched_row(lua, table)) {
    records.add_fields_of_input();
    return records.end_record();
  }
  if (lua_type(lua, table) == LUA_TTABLE) fill(lua, table);
  if (lua_type(lua, table) != LUA_TTABLE || !is_record(lua, table)) {
    refuse("A script must return records, which are tables with named fields, but gave {}.",
           lua_type(lua, table) == LUA_TTABLE ? "a list of lists" : describe(lua, table));
  }
  for_each_entry(lua, table, [&](std::string_view name, int value) {
    records.end_field(name, write_cell(lua, value, records.arena()));
  });
  records.end_record();
}

}  // namespace

Type write_cell(lua_State* lua, int index, Bytes& out) {
  if (lua_type(lua, index) == LUA_TTABLE) {
    write_as_json(lua, index, out);
    return Type::json;
  }
  Type type = Type::null;
  with_scalar(lua, index, [&](Value value) {
    out.append(value.text);
    type = value.type == Type::text ? type_of_text(Sandbox::of(lua), value.text) : value.type;
  });
  return type;
}

void write_as_json(lua_State* lua, int index, Bytes& out) { TableWriter(lua, out).write(index); }

void add_records(lua_State* lua, int index, RecordBuilder& records) {
  if (lua_toboolean(lua, index) == 0) return;
  if (lua_type(lua, index) == LUA_TTABLE && !is_untouched_row(lua, index)) {
    fill(lua, index);
    if (!is_record(lua, index)) {
      return for_each_entry(lua, index,
                            [&](std::string_view, int item) { add_record(lua, item, records); });
    }
  }
  add_record(lua, index, records);
}

}  // namespace rowcall::flow::lua
