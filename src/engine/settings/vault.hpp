#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/secret.hpp"

namespace rowcall::engine {

/// Encrypts what the state keeps of settings, with a key that is not in its database: the setting
/// `secret_key`, or else the file `secret.key`, which is made in the state's folder when needed.
class Vault {
 public:
  /// Either may be empty.
  Vault(Secret key, const std::filesystem::path& state_folder);

  /// Throws UsageError if there is neither a key nor a folder to keep one in.
  std::string seal(std::string_view name, std::string_view text) const;
  /// Empty unless it was sealed under `name`, with either key.
  std::optional<std::string> open(std::string_view name, std::string_view sealed) const;

 private:
  /// Empty if there is no such file.
  Secret key_in_file() const;
  Secret make_key_file() const;

  Secret key_;
  std::filesystem::path file_;
};

}  // namespace rowcall::engine
