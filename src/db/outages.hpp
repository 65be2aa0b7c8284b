#pragma once

#include <map>
#include <optional>

#include "core/error.hpp"
#include "db/database.hpp"

namespace rowcall::db {

/// For work that goes through many sources once. Without it, each of them would wait out a silent
/// server, or try a wrong password until the account is locked. One thread at a time.
class Outages {
 public:
  /// Why `database` is of no use, if it is not. Connects the first time that it is asked.
  const std::optional<Error>& of(Database& database, const Deadline& deadline) {
    const auto [known, is_new] = errors_.try_emplace(&database);
    try {
      if (is_new) database.lease(deadline);
    } catch (const Error& error) {
      known->second = error;
    }
    return known->second;
  }

  void note(const Database& database, const Error& error) { errors_[&database] = error; }

 private:
  std::map<const Database*, std::optional<Error>> errors_;
};

}  // namespace rowcall::db
