#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "db/url_secrets.hpp"

namespace rowcall::db::odbc {

/// How a driver reads a value with a `;` or another special character.
enum class Escaping : std::uint8_t {
  braces,        ///< In braces, with each `}` doubled.
  plain_braces,  ///< In braces, which the first `};` ends.
  none,
};

/// `key=value;key=value`. Keys match in any letter case. No error shows a value.
class ConnectionString {
 public:
  struct Entry {
    std::string key;
    std::string value;
    /// Whether the user wrote it in braces.
    bool braced = false;
    /// Its place in the string that was parsed, or 0. Errors give that and not the key, which may
    /// be the rest of a password.
    int number = 0;
  };

  /// Throws UsageError.
  static ConnectionString parse(std::string_view text);

  /// Empty if it is not there.
  std::string get(std::string_view key) const;
  bool has(std::string_view key) const;
  /// Replaces whatever stands under `key`.
  void set(std::string_view key, std::string_view value);
  void set_default(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  const std::vector<Entry>& entries() const { return entries_; }

  /// The values that no message may show.
  std::vector<std::string> secrets() const;

  /// Throws UsageError if a password has run into the value of another key.
  void refuse_stray_secrets() const;

  /// Throws UsageError for a value that the driver would misread.
  std::string text(Escaping escaping) const;

 private:
  std::vector<Entry> entries_;
};

/// Takes `{...}` off the front of `rest` into `value`. False if it is not closed.
bool take_braced(std::string_view& rest, std::string& value);

/// `message` without what follows `PWD=` or `password=`. Elsewhere only a long secret is masked,
/// since the gaps that a short one left in ordinary words would give it away.
std::string masked(std::string message, std::string_view secret);

}  // namespace rowcall::db::odbc
