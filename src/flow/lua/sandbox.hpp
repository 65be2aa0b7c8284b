#pragma once

#include <fmt/core.h>
#include <lua.hpp>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/page.hpp"
#include "flow/lua/limits.hpp"
#include "flow/lua/rewrite.hpp"

namespace rowcall::flow::lua {

/// An empty Lua state that keeps to its limits, and what its C functions share.
class Sandbox {
 public:
  enum class Halt : std::uint8_t { none, time, memory, deadline };

  explicit Sandbox(Limits limits);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() = default;

  static Sandbox& of(lua_State* lua) { return **slot_of(lua); }
  lua_State* state() const { return state_.get(); }
  const Limits& limits() const { return limits_; }

  /// Starts the time limit afresh. `deadline` must outlive the run.
  void start_run(const Deadline& deadline) {
    deadline_ = &deadline;
    first_seen_at_.reset();
    halt = Halt::none;
  }

  /// A C function that may loop calls this as it goes. Raises a Lua error once the run must end.
  void work() {
    if (++steps_ % steps_between_looks == 0) look_at_clock();
  }

  /// Why the run must end. Once it is set, `pcall` catches nothing.
  Halt halt = Halt::none;
  std::vector<Operation> operations;
  /// The record that `row` stands for.
  const Page* page = nullptr;
  std::size_t record = 0;
  /// All its dates and times, once the run has read one of them.
  std::vector<Value> times;

 private:
  static constexpr int steps_between_looks = 100;

  static Sandbox** slot_of(lua_State* lua) {
    void* slot = lua_getextraspace(lua);
    return static_cast<Sandbox**>(slot);
  }
  static void* allocate(void* self, void* block, std::size_t old_size, std::size_t new_size);
  void look_at_clock();

  Limits limits_;
  std::size_t used_ = 0;
  unsigned steps_ = 0;
  const Deadline* deadline_ = nullptr;
  std::chrono::steady_clock::time_point next_look_;
  /// The thread's processor time when this run was first seen running.
  std::optional<Duration> first_seen_at_;
  std::unique_ptr<lua_State, decltype(&lua_close)> state_;
};

/// Fails the record. Use it only below a `guarded` function, or outside Lua.
template <typename... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> problem, Arguments&&... arguments) {
  throw Error(ErrorKind::bad_data, fmt::format(problem, std::forward<Arguments>(arguments)...));
}

inline void push_text(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
}

/// The string at `index`, or the number there, which it turns into a string.
inline std::string_view text_at(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* text = luaL_checklstring(lua, index, &size);
  return {text, size};
}

/// `Function` with its Errors made into Lua errors, for Lua would swallow them without a word.
template <lua_CFunction Function>
int guarded(lua_State* lua) {
  try {
    return Function(lua);
  } catch (const Error& error) {
    lua_pushstring(lua, error.what());
  }
  return lua_error(lua);
}

/// Sets `name` in the table on top of the stack to `function`, which takes what was there before
/// as its upvalue.
void define(lua_State* lua, const char* name, lua_CFunction function);

/// Calls the function that `define` replaced, with the whole stack, and gives its results' count.
int call_replaced(lua_State* lua);

}  // namespace rowcall::flow::lua
