#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

// What the state holds beside its sources: named shelves of keys and values, both of any bytes.

namespace rowcall::state {

inline constexpr std::size_t longest_key = 1000;

struct Document {
  std::string key;
  std::string value;
  /// The version that its shelf had after it was last written, so never given twice. Above 0.
  std::int64_t version = 0;
};

/// Which documents of a shelf to list. Keys are ordered by their bytes.
struct Listing {
  /// Starts beyond this key, in the direction of the listing; at the very end if it is empty.
  std::string after;
  bool backwards = false;
  std::int64_t most = INT64_MAX;
};

struct Edit {
  std::string shelf;
  /// Not empty, and no longer than `longest_key`.
  std::string key;
  /// Removes the document if it is missing.
  std::optional<std::string> value;
  /// The version that the document must still have; 0 if there must be none.
  std::optional<std::int64_t> if_version;
};

/// By shelf. A version grows with each edit of its shelf, from 0.
using ShelfVersions = std::map<std::string, std::int64_t>;

}  // namespace rowcall::state
