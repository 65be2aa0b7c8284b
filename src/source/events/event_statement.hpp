#pragma once

#include <string>
#include <vector>

#include "source/children/relation.hpp"
#include "source/events/event.hpp"

namespace rowcall::source {

/// The user's `update` or `delete`.
class EventStatement {
 public:
  /// Throws UsageError for SQL that cannot work, or a parameter that is no part of an event.
  EventStatement(const Settings& statement, const Settings& events, const db::Dialect& dialect);

  const std::string& sql() const { return sql_; }
  std::size_t parameters() const { return roles_.size(); }
  bool takes_status() const;
  void check(const Access& access) const;
  /// `comments` is empty, or has one for each event.
  void run(std::span<const Event> events, const std::string& status,
           std::span<const std::string> comments, const Access& access) const;

 private:
  std::string place_;
  std::string sql_;
  std::vector<Role> roles_;
};

}  // namespace rowcall::source
