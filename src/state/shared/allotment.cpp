#include "state/shared/allotment.hpp"

#include <algorithm>
#include <vector>

namespace rowcall::state {
namespace {

struct Hand {
  std::int64_t id = 0;
  const Offer* offer = nullptr;
  std::set<std::string> sources;
};

/// Of those that offer `source`, the first with the fewest. Null if none does.
Hand* emptiest_for(std::vector<Hand>& hands, const std::string& source) {
  Hand* best = nullptr;
  for (Hand& hand : hands) {
    if (best != nullptr && hand.sources.size() >= best->sources.size()) continue;
    if (hand.offer->sources.contains(source)) best = &hand;
  }
  return best;
}

/// Moves one source from the fullest hand that can spare one, if there is any.
bool even_out_one(std::vector<Hand>& hands) {
  const auto load = [](const Hand* hand) { return hand->sources.size(); };
  std::vector<Hand*> givers;
  for (Hand& hand : hands) givers.push_back(&hand);
  std::ranges::stable_sort(givers, std::greater{}, load);
  for (Hand* giver : givers) {
    if (load(giver) <= load(givers.back()) + 1) break;
    for (const std::string& source : giver->sources) {
      Hand* taker = emptiest_for(hands, source);
      if (load(giver) <= load(taker) + 1) continue;
      taker->sources.insert(giver->sources.extract(source));
      return true;
    }
  }
  return false;
}

}  // namespace

std::map<std::int64_t, std::set<std::string>> allot(const Roster& roster) {
  std::vector<Hand> hands;
  std::set<std::string> loose;
  for (const auto& [id, instance] : roster.instances) {
    if (!instance.offer.running) continue;
    hands.push_back({id, &instance.offer, {}});
    loose.insert(instance.offer.sources.begin(), instance.offer.sources.end());
  }
  for (const Hand& hand : hands) {
    for (const std::string& name : hand.offer->former_names) loose.erase(name);
  }
  for (const auto& [source, lease] : roster.leases) {
    const auto hand = std::ranges::find(hands, lease.owner, &Hand::id);
    if (hand != hands.end() && hand->offer->sources.contains(source))
      hand->sources.insert(loose.extract(source));
  }
  for (const std::string& source : loose) emptiest_for(hands, source)->sources.insert(source);
  while (even_out_one(hands)) {
  }
  std::map<std::int64_t, std::set<std::string>> shares;
  for (Hand& hand : hands) shares[hand.id] = std::move(hand.sources);
  return shares;
}

}  // namespace rowcall::state
