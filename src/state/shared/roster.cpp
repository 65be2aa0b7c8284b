#include "state/shared/roster.hpp"

#include <algorithm>

#include "core/packing.hpp"

namespace rowcall::state {
namespace {

Offer unpack_offer(bool running, const std::string& packed) {
  Offer offer{.running = running};
  for (Unpacker in(packed); !in.done();) {
    std::set<std::string>& names = in.number() != 0 ? offer.former_names : offer.sources;
    names.emplace(in.text());
  }
  return offer;
}

bool any_running_has(const Roster& roster, std::set<std::string> Offer::* names,
                     const std::string& source) {
  return std::ranges::any_of(roster.instances, [&](const auto& entry) {
    const Instance& instance = entry.second;
    return !instance.expired && instance.offer.running && (instance.offer.*names).contains(source);
  });
}

}  // namespace

std::string Offer::pack() const {
  Packer out;
  for (const std::string& name : sources) out.number(0).text(name);
  for (const std::string& name : former_names) out.number(1).text(name);
  return out.take();
}

Roster Roster::read(Backend& database) {
  Roster roster;
  database.read([&](Sql& sql) {
    sql.run("SELECT id, name, expires < now(), running, offer FROM instances", {},
            [&](const Row& row) {
              roster.instances[row.number(0)] = {row.text(1), row.number(2) != 0,
                                                 unpack_offer(row.number(3) != 0, row.text(4))};
            });
    sql.run("SELECT source, owner, fence FROM leases WHERE owner IS NOT NULL", {},
            [&](const Row& row) { roster.leases[row.text(0)] = {row.number(1), row.number(2)}; });
  });
  return roster;
}

std::int64_t Roster::owner_of(const std::string& source) const {
  const auto lease = leases.find(source);
  if (lease == leases.end() || instances.at(lease->second.owner).expired) return 0;
  return lease->second.owner;
}

bool Roster::is_offered(const std::string& source) const {
  return any_running_has(*this, &Offer::sources, source);
}

bool Roster::is_renamed(const std::string& source) const {
  return any_running_has(*this, &Offer::former_names, source);
}

}  // namespace rowcall::state
