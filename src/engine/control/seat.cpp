#include "engine/control/seat.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "state/shared/allotment.hpp"
#include "telemetry/log.hpp"

namespace rowcall::engine {
namespace {

/// Empty if it has none.
const std::string& former_name(const Plan& plan) { return plan.settings["renamed_from"].text; }

/// "'orders'" or "12 sources".
std::string sources_text(const std::vector<std::string>& names) {
  return names.size() == 1 ? "'" + names.front() + "'" : counted(std::ssize(names), "source");
}

}  // namespace

Holdings Seat::settle(const Setup& setup, const Wish& wish) {
  if (member_ && member_->is_evicted()) {
    log::warning("This instance's lease ran out, and its sources have passed on. Joining again.");
    leave();
  }
  if (!member_) {
    if (!wish.running && wish.asked.empty()) return {};
    id_ = member_.emplace(database_, listeners_).id();
    const std::lock_guard lock(term_mutex_);
    term_ = member_->term();
  }
  const state::Roster roster = announce(setup, wish.running);
  drop_lost(roster);

  const std::set<std::string> share = wish.running ? state::allot(roster)[id_] : wish.asked;
  // A renamed source is held under both names, so that nobody runs the old one beside it.
  std::set<std::string> wanted = share;
  for (const auto& plan : setup.plans()) {
    if (share.contains(plan->name()) && !former_name(*plan).empty())
      wanted.insert(former_name(*plan));
  }
  exchange(roster, wanted, wish.in_use);

  Holdings holdings;
  for (const auto& plan : setup.plans()) {
    const auto held = held_.find(plan->name());
    if (held == held_.end() || !share.contains(plan->name())) continue;
    if (former_name(*plan).empty() || held_.contains(former_name(*plan)))
      holdings[plan->name()] = held->second.store;
  }
  return holdings;
}

void Seat::leave() {
  held_.clear();
  member_.reset();
  id_ = 0;
}

bool Seat::holds_lease() const {
  const std::lock_guard lock(term_mutex_);
  return term_ && !term_->has_ended();
}

state::Roster Seat::announce(const Setup& setup, bool running) {
  state::Roster roster = state::Roster::read(*database_);
  state::Offer offer{.running = running};
  if (running) {
    for (const auto& plan : setup.plans()) {
      offer.sources.insert(plan->name());
      if (!former_name(*plan).empty()) offer.former_names.insert(former_name(*plan));
    }
    note_renamings(roster, offer);
  }
  const auto self = roster.instances.find(id_);
  if (self == roster.instances.end() || self->second.offer == offer) return roster;
  member_->publish(offer);
  return state::Roster::read(*database_);
}

void Seat::note_renamings(const state::Roster& roster, state::Offer& offer) {
  const bool is_first_look = !former_names_;
  if (is_first_look) former_names_.emplace();
  for (const auto& [id, instance] : roster.instances) {
    for (const std::string& name : instance.offer.former_names) {
      const bool is_news = former_names_->insert(name).second && !is_first_look;
      if (is_news && offer.sources.contains(name)) outlived_.insert(name);
    }
  }
  std::erase_if(outlived_, [&](const std::string& name) { return offer.sources.erase(name) == 0; });
}

void Seat::drop_lost(const state::Roster& roster) {
  std::erase_if(held_, [&](const auto& entry) {
    state::Tenure& tenure = *entry.second.tenure;
    const auto lease = roster.leases.find(entry.first);
    if (lease != roster.leases.end() && lease->second.fence == tenure.fence()) return false;
    tenure.revoke();
    return true;
  });
}

void Seat::exchange(const state::Roster& roster, const std::set<std::string>& wanted,
                    const std::set<std::string>& in_use) {
  // The roster says what is this instance's, since an answer about a claim may have been lost.
  std::vector<std::string> spare;
  for (const auto& [name, lease] : roster.leases) {
    if (lease.owner != id_ || wanted.contains(name) || in_use.contains(name)) continue;
    spare.push_back(name);
    held_.erase(name);
  }
  if (!spare.empty()) {
    member_->release(spare);
    log::info(fmt::format("Gave up {}.", sources_text(spare)));
  }

  std::vector<std::string> free;
  for (const std::string& name : wanted) {
    const auto lease = roster.leases.find(name);
    if (!held_.contains(name) && (lease == roster.leases.end() || lease->second.owner == id_))
      free.push_back(name);
  }
  if (free.empty()) return;
  std::vector<std::string> taken;
  for (const auto& [name, tenure] : member_->claim(free)) {
    held_[name] = {tenure, std::make_shared<state::Store>(tenure)};
    taken.push_back(name);
  }
  if (!taken.empty()) log::info(fmt::format("Took up {}.", sources_text(taken)));
}

}  // namespace rowcall::engine
