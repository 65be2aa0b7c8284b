#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.hpp"
#include "core/secret.hpp"

namespace rowcall {

/// Declares one setting, beside the code that reads it. Validation, help, the reference page and
/// the JSON Schema all come from these.
struct Setting {
  enum class Kind : std::uint8_t {
    text,
    secret,   ///< Text that no message may show.
    code,     ///< SQL, Lua or an expression: text that may span lines.
    path,     ///< Made absolute, starting at the configuration's folder.
    integer,  ///< Between `least` and `most`.
    boolean,
    duration,  ///< As `parse_duration` reads it; at least `least` microseconds.
    size,      ///< Bytes, or a number with kB, MB or GB; between `least` and `most`.
    choice,    ///< One of `choices`.
    names,     ///< One text, or a list of texts.
    group,     ///< The keys in `fields`; or, instead of any keys, one of `choices`.
    map,       ///< Keys that the user names, each holding an `each`.
    list,      ///< A list of `each`.
    tree,      ///< Texts, nested in maps and lists in any way.
  };

  std::string name;
  Kind kind = Kind::text;
  /// Whole sentences for the reference page.
  std::string help;
  bool required = false;
  /// The default, as a user would write it. Empty if there is none, or if code works it out.
  std::string fallback;
  std::vector<std::string> choices;
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::vector<Setting> fields;
  /// Exactly one of these `fields` must be given.
  std::vector<std::string> one_of;
  /// The one of these `fields` that a single value stands for, when it takes the group's place.
  std::string shorthand;
  /// A function, so that a setting can hold itself. What it gives must be static.
  const Setting& (*each)() = nullptr;
};

/// A part of a configuration that has passed its Setting, with defaults filled in. A group that
/// was left out is not `given`, but still holds its fields' defaults.
struct Settings {
  /// The key that this stands under; empty for an item of a list.
  std::string name;
  /// `file:line`.
  std::string place;
  /// False for a default, and for what is missing.
  bool given = false;
  /// A single value. Integers and sizes are plain digits, booleans `true` or `false`.
  std::string text;
  /// The entries of a group or map, or the items of a list or of `names`, in the file's order.
  std::vector<Settings> children;
  /// Whether `children` are the items of a list.
  bool is_list = false;

  /// The entry under `key`, or an empty one that is not `given`.
  const Settings& operator[](std::string_view key) const;
  bool has(std::string_view key) const { return (*this)[key].given; }

  std::int64_t integer() const;
  bool boolean() const { return text == "true"; }
  Duration duration() const;
  Secret secret() const { return Secret(text); }
  std::filesystem::path path() const { return text; }
  std::vector<std::string> names() const;

  /// Throws a UsageError that starts with `place`.
  [[noreturn]] void fail(std::string_view problem) const;

  /// Whether both hold the same values, wherever they stand.
  bool same_as(const Settings& other) const;
};

}  // namespace rowcall
