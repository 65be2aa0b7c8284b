#include "auth/perishable.hpp"

#include "auth/secrets.hpp"
#include "core/packing.hpp"

namespace rowcall::auth {

Perishable::Perishable(state::Store& store, std::string shelf, std::string_view name)
    : store_(store), shelf_(std::move(shelf)), key_(digest(name)) {
  const std::optional<state::Document> document = store_.document(shelf_, key_);
  if (!document) return;
  version_ = document->version;
  Unpacker in(document->value);
  expires_ = in.time();
  if (expires_ > calendar_now()) value_ = in.text();
}

state::Edit Perishable::replacement(std::string_view value, Time expires) const {
  return {shelf_, key_, Packer().time(expires).text(value).take(), version_};
}

void Perishable::tidy() const {
  std::vector<state::Edit> removals;
  for (const state::Document& next : store_.documents(shelf_, {.after = key_, .most = 16})) {
    if (Unpacker(next.value).time() <= calendar_now())
      removals.push_back({shelf_, next.key, std::nullopt, next.version});
  }
  if (!removals.empty()) store_.edit(removals);
}

}  // namespace rowcall::auth
