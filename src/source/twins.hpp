#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "core/hash.hpp"

namespace rowcall::source {

/// Tells apart rows that are alike in every column, by counting them.
class Twins {
 public:
  /// Changes each hash that has been met before, in this call or an earlier one.
  void number(std::span<Hash> hashes) {
    met_.reserve(met_.size() + hashes.size());
    for (Hash& hash : hashes) {
      if (const std::uint32_t earlier = met_[hash]++; earlier > 0) hash = hash.with(earlier);
    }
  }

  /// Whether it has been given this hash.
  bool has_met(const Hash& hash) const { return met_.contains(hash); }

 private:
  std::unordered_map<Hash, std::uint32_t, Hash::Hasher> met_;
};

}  // namespace rowcall::source
