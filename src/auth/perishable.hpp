#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "state/store.hpp"

namespace rowcall::auth {

/// A document that counts only until it expires. The state knows it by a digest of its name, which
/// may therefore be a secret.
class Perishable {
 public:
  /// Reads it, if it is there.
  Perishable(state::Store& store, std::string shelf, std::string_view name);

  /// Empty if it is missing or has expired.
  const std::optional<std::string>& value() const { return value_; }
  Time expires() const { return expires_; }

  /// The edit holds only while the document is as it was read.
  state::Edit replacement(std::string_view value, Time expires) const;
  state::Edit removal() const { return {shelf_, key_, std::nullopt, version_}; }

  /// Removes the expired ones among its next neighbours. Since keys are spread evenly, doing so for
  /// each new document keeps a shelf near the size of what is alive on it.
  void tidy() const;

 private:
  state::Store& store_;
  std::string shelf_;
  std::string key_;
  std::int64_t version_ = 0;
  Time expires_;
  std::optional<std::string> value_;
};

}  // namespace rowcall::auth
