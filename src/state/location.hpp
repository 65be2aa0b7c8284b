#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/secret.hpp"
#include "state/store.hpp"

namespace rowcall::state {

/// Where a state is: in a folder, or in a PostgreSQL database that instances share.
class Location {
 public:
  /// Takes the text of the `state` setting, and the folder at which relative paths start. Reaches
  /// nothing. Throws a UsageError that shows no part of a URL.
  Location(const std::string& text, const std::filesystem::path& base);

  bool is_shared() const { return !url_.empty(); }
  /// Empty for a shared state.
  const std::filesystem::path& folder() const { return folder_; }
  /// For people, and with no secret: the folder, or "the database 'x' at host".
  const std::string& name() const { return name_; }

  /// Opens the state, or makes it. For a folder, the caller must hold its lock. State from a newer
  /// release is refused untouched, here and below.
  std::unique_ptr<Store> open() const;
  /// Opens it for reading, beside whoever holds it. A missing one reads as empty.
  std::unique_ptr<Store> peek() const;
  /// A copy, whose changes are thrown away.
  std::unique_ptr<Store> copy() const;

  bool operator==(const Location& other) const {
    return folder_ == other.folder_ && url_.reveal() == other.url_.reveal();
  }

 private:
  std::filesystem::path base_;
  std::filesystem::path folder_;
  Secret url_;
  std::string name_;
};

}  // namespace rowcall::state
