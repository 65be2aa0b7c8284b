#pragma once

#include <string>
#include <vector>

#include "state/store.hpp"

namespace rowcall::auth {

/// Something that was done. It holds no secret.
struct Deed {
  /// Such as `source.switch`.
  std::string action;
  std::string subject;
  std::string detail;
};

struct AuditEntry {
  std::string id;
  Time time;
  std::string actor;
  Deed deed;
};

/// Someone who changes the state, under whose name the audit log records it.
struct Actor {
  state::Store& store;
  /// Such as `user ada`.
  std::string name;

  /// As `Store::edit`, with the deed's entry in the same transaction.
  bool commit(const Deed& deed, std::vector<state::Edit> edits = {},
              const state::ShelfVersions& if_shelves = {}) const;
};

/// Newest first, from beyond the entry with the id `after`. Entries are kept for 400 days.
std::vector<AuditEntry> audit_log(state::Store& store, const std::string& after, std::int64_t most);

}  // namespace rowcall::auth
