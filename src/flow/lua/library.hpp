#pragma once

#include <initializer_list>

#include "flow/lua/sandbox.hpp"

namespace rowcall::flow::lua {

/// Pushes the table of all the names that a script may use. Call it once for a sandbox.
void push_globals(lua_State* lua);

// Its parts. Each pushes Lua's library of that name, made exact and safe.
void push_math_library(lua_State* lua);
void push_string_library(lua_State* lua);
void push_table_library(lua_State* lua);
/// Adds what rewritten source calls to the table on top of the stack.
void define_syntax_support(lua_State* lua);

/// Takes names out of the table on top of the stack.
void undefine(lua_State* lua, std::initializer_list<const char*> names);
/// Redefines each function in the table on top of the stack as `wrapper`, as `define` does.
void wrap_functions(lua_State* lua, lua_CFunction wrapper);
/// A `wrapper` that calls `make_text` on each argument. Lua reads a number back where it needs one.
int call_with_texts(lua_State* lua);

}  // namespace rowcall::flow::lua
