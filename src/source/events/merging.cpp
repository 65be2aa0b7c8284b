#include "source/events/merging.hpp"

namespace rowcall::source {

std::vector<Merged> merge_changes(std::span<const Change> changes,
                                  std::span<const std::uint32_t> queue) {
  constexpr std::uint32_t none = UINT32_MAX;
  struct Link {
    Merged merged;
    std::uint32_t next = none;
    /// How many of its events were claimed.
    std::uint32_t turns = 0;
  };
  struct Chain {
    std::uint32_t first = none;
    std::uint32_t last = none;
    /// Turns that belong to the message before.
    std::uint32_t spent = 0;
  };
  std::vector<Link> links;
  std::vector<Chain> chains(changes.size());
  std::vector<std::uint32_t> link_of(changes.size());
  const auto host_for = [&](const Change& change, const Chain& chain) {
    const auto lead_of = [&](std::uint32_t link) -> const Change& {
      return changes[links[link].merged.lead];
    };
    if (chain.last == none) return none;
    const Change& last = lead_of(chain.last);
    const bool both_update = change.verb == Verb::update && last.verb == Verb::update;
    if (last.delivery == change.delivery)
      return change.is_from_child || both_update ? chain.last : none;
    std::uint32_t host = none;
    for (auto link = chain.first; change.is_from_child && link != none; link = links[link].next) {
      if (lead_of(link).delivery == change.delivery) host = link;
    }
    return host;
  };

  for (const bool from_child : {false, true}) {
    for (std::uint32_t event = 0; event < changes.size(); ++event) {
      const Change& change = changes[event];
      if (change.is_from_child != from_child) continue;
      Chain& chain = chains[change.object];
      if (const std::uint32_t host = host_for(change, chain); host != none) {
        links[link_of[event] = host].merged.duplicates.push_back(event);
        continue;
      }
      link_of[event] = static_cast<std::uint32_t>(links.size());
      (chain.last == none ? chain.first : links[chain.last].next) = link_of[event];
      chain.last = link_of[event];
      links.push_back({.merged = {event}});
    }
  }

  for (const std::uint32_t event : queue) ++links[link_of[event]].turns;
  std::vector<Merged> messages;
  for (const std::uint32_t event : queue) {
    Chain& chain = chains[changes[event].object];
    if (chain.spent > 0) {
      --chain.spent;
    } else if (chain.first != none) {
      Link& link = links[chain.first];
      chain = {.first = link.next, .spent = std::max(link.turns, 1U) - 1};
      messages.push_back(std::move(link.merged));
    }
  }
  return messages;
}

}  // namespace rowcall::source
