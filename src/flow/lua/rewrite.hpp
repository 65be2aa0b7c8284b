#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "flow/lua/tokens.hpp"

// Lua cannot be taught through metamethods that 100.00 equals 100, that integers must not wrap,
// that a float has more than 14 digits, or that `{a = nil}` has a field. So operators and table
// constructors are turned into calls before a script is compiled:
//
//     a == b         _rc_operate(a, b, INDEX OF THE OPERATION)
//     a .. b         _rc_text(a, INDEX) .. _rc_text(b, INDEX)
//     19.99          _rc_19_99, which holds that decimal
//     {a = 1, 2}     _rc_table({"a", 1, _rc_item, 2}, 2, false)
//     t[k]           t[_rc_key(k)]
//     t.a = nil      _rc_remove(t, "a")
//     for i = a, b   for i = _rc_plain(a), _rc_plain(b)
//
// Every token stays on its line.

namespace rowcall::flow::lua {

/// One use of an operator. The operands' texts are for error messages.
struct Operation {
  enum class Operator : std::uint8_t {
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    /// One side of a `..`, which is `left`.
    join,
  };

  Operator op = Operator::equal;
  std::string left;
  std::string right;
};

struct Rewritten {
  struct Name {
    std::string text;
    int line = 0;
  };
  struct Number {
    std::string global;
    std::string digits;
  };

  /// A chunk that takes the record as its argument. Its globals have become locals, so nothing
  /// outlives a run.
  std::string chunk;
  /// The exact numbers that must be defined for it.
  std::vector<Number> numbers;
  /// The names that it reads and never sets.
  std::vector<Name> free_names;
  /// The fields that it reads from `row` and cannot have put there itself.
  std::vector<FieldPath> fields;
  bool returns = false;
};

/// `source` must be a chunk that Lua has compiled. Appends to `operations`. Throws `bad_setup`.
Rewritten rewrite(std::string_view source, std::vector<Operation>& operations);

}  // namespace rowcall::flow::lua
