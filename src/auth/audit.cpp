#include "auth/audit.hpp"

#include <fmt/core.h>

#include "auth/secrets.hpp"
#include "core/packing.hpp"

namespace rowcall::auth {
namespace {

constexpr const char* audit_shelf = "audit";

/// Sorts as the times do.
std::string time_key(Time time) { return fmt::format("{:016x}", time.time_since_epoch().count()); }

}  // namespace

bool Actor::commit(const Deed& deed, std::vector<state::Edit> edits,
                   const state::ShelfVersions& if_shelves) const {
  const Time time = calendar_now();
  const std::string oldest_kept = time_key(time - std::chrono::days(400));
  for (const state::Document& entry : store.documents(audit_shelf, {.most = 2})) {
    if (entry.key < oldest_kept) edits.push_back({audit_shelf, entry.key});
  }
  Packer entry;
  entry.time(time).text(name).text(deed.action).text(deed.subject).text(deed.detail);
  edits.push_back(
      {audit_shelf, time_key(time) + random_code().reveal().substr(0, 8), entry.take()});
  return store.edit(edits, if_shelves);
}

std::vector<AuditEntry> audit_log(state::Store& store, const std::string& after,
                                  std::int64_t most) {
  std::vector<AuditEntry> entries;
  for (const state::Document& document :
       store.documents(audit_shelf, {.after = after, .backwards = true, .most = most})) {
    Unpacker in(document.value);
    const auto text = [&] { return std::string(in.text()); };
    entries.push_back({document.key, in.time(), text(), {text(), text(), text()}});
  }
  return entries;
}

}  // namespace rowcall::auth
