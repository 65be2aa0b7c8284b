#include "engine/delivery/recovery.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "engine/delivery/ledger.hpp"
#include "telemetry/log.hpp"

namespace rowcall::engine {
namespace {

constexpr Duration longest_claim = std::chrono::seconds(30);

/// What the user can do about a state and a sink that disagree.
std::string remedy(const Plan& plan, const Footing& footing) {
  if (plan.kind->marks_rows)
    return fmt::format("To go on all the same, run: rowcall position {} --set now", plan.name());
  return fmt::format(
      "{}Say where to go on with: rowcall position {} --set VALUE",
      footing.read_up_to
          ? fmt::format("It has all rows up to {}, and may have some beyond. ", *footing.read_up_to)
          : "",
      plan.name());
}

[[noreturn]] void disagree(const Plan& plan, const NamedSink& sink, const Footing& footing,
                           std::string_view problem) {
  throw Error(ErrorKind::bad_setup,
              fmt::format("Sink '{}' {} {}", sink.name, problem, remedy(plan, footing)));
}

/// Carries out what `position --set` has said, unless that has been done.
bool follows_order(Account& account, Checkpoint& found, Standing& standing) {
  if (found.session == account.session) account.order = Account::Order::none;
  if (account.order == Account::Order::none) return false;
  if (account.order == Account::Order::replay) found.rows.clear();
  standing.serial = std::max(standing.serial, found.footing.serial + 1);
  return true;
}

/// Whether the sink has been written to on the strength of a state other than this one.
bool is_ahead(const Plan& plan, const NamedSink& sink, const Checkpoint& found,
              const Account& account, std::uint64_t serial, bool was_here) {
  if (found.number < account.number) {
    disagree(plan, sink, found.footing,
             "has lost transactions that it had committed, as when it is restored from a backup.");
  }
  const bool is_own = found.session == account.session || found.session == account.earlier_session;
  if (!is_own && was_here) {
    throw Error(
        ErrorKind::bad_setup,
        fmt::format("Another instance of rowcall has taken over sending this source to the sink "
                    "'{0}', so this one has paused. To take it back, restart this one, or run: "
                    "rowcall switch {1} on",
                    sink.name, plan.name()));
  }
  return !is_own || found.footing.serial > serial;
}

std::optional<state::Progress> catch_up(const Plan& plan, const state::Summary& summary,
                                        const NamedSink& sink, const Footing& footing,
                                        Standing& standing) {
  constexpr std::string_view behind = "is ahead of the state, which was lost or is an older copy.";
  if (footing.letters > 0 && footing.parked > summary.tally.parked) {
    disagree(plan, sink, footing,
             fmt::format("{} The newer state had {}, which this one may lack.", behind,
                         counted(footing.letters, "dead letter")));
  }
  if (!plan.kind->marks_rows && !footing.progress) {
    disagree(plan, sink, footing,
             fmt::format("{} What was being watched for late rows was too large for the sink to "
                         "keep.",
                         behind));
  }
  log::warning(plan.name(),
               fmt::format("Sink '{}' {} Going on from the sink's progress.", sink.name, behind));
  standing.serial = std::max(standing.serial, footing.serial) + 1;
  standing.doubtful = plan.kind->marks_rows;
  return footing.progress;
}

}  // namespace

Witness Witness::summon(const Plan& plan, const NamedSink& sink, const Account& account,
                        const Deadline& stop) {
  Witness witness{.sink = sink};
  const auto claim = [&](const std::string& source) {
    sink::Claimed claimed = sink.sink->claim(sink.name + "." + source, stop.within(longest_claim));
    if (!claimed.progress.empty()) witness.checkpoint = Checkpoint::unpack(claimed.progress);
    return std::move(claimed.claim);
  };
  try {
    witness.claim = claim(plan.name());
    // Nothing is sent under a new name until the old one has been given up.
    const std::string& old_name = account.source.empty() && !witness.checkpoint
                                      ? plan.settings["renamed_from"].text
                                      : account.source;
    if (!old_name.empty() && old_name != plan.name()) witness.old_claim = claim(old_name);
  } catch (const Error& error) {
    throw sink.blame(error);
  }
  return witness;
}

void Witness::commit(const Checkpoint& next, const Deadline& stop) const {
  try {
    claim->commit({}, next.pack(), stop.within(longest_claim));
    if (old_claim) old_claim->commit({}, {}, stop.within(longest_claim));
  } catch (const Error& error) {
    throw sink.blame(error);
  }
}

std::optional<state::Progress> reconcile(const Plan& plan, const state::Summary& summary,
                                         bool was_here, Standing& standing,
                                         std::vector<Witness>& witnesses) {
  const std::uint64_t serial = standing.serial;
  const bool never_had_any = standing.accounts.empty();
  bool is_behind = false;
  // Every sink has all rows up to the latest footing, and lists those that it has beyond its own.
  const NamedSink* furthest = nullptr;
  const Footing* latest = nullptr;
  for (Witness& witness : witnesses) {
    Account& account = standing.accounts[witness.sink.name];
    if (!witness.checkpoint) {
      if (account.number > 0) {
        log::warning(plan.name(),
                     fmt::format("Sink '{}' no longer holds this source's progress. If rows were "
                                 "in flight at a crash, they are sent again.",
                                 witness.sink.name));
      }
      continue;
    }
    Checkpoint& found = *witness.checkpoint;
    if (follows_order(account, found, standing)) continue;
    const bool ahead = is_ahead(plan, witness.sink, found, account, serial, was_here);
    if (ahead && account.session == 0 && summary.tally.rows > 0 &&
        (never_had_any || found.footing.serial <= serial)) {
      disagree(plan, witness.sink, found.footing,
               "holds progress for this source that the state has never seen, though the state "
               "has read rows too.");
    }
    is_behind |= ahead;
    if (latest == nullptr || found.footing.serial > latest->serial) {
      furthest = &witness.sink;
      latest = &found.footing;
    }
  }
  return is_behind ? catch_up(plan, summary, *furthest, *latest, standing) : std::nullopt;
}

void move_position(const Plan& plan, state::Store& store, const std::string& value,
                   const Deadline& stop) {
  Standing standing = Standing::unpack(Ledger(plan, store.ledger(plan.name())).standing());
  for (const NamedSink& sink : plan.sinks) {
    if (sink.sink->is_exactly_once()) standing.accounts.try_emplace(sink.name);
  }
  const bool only_accepts = plan.kind->marks_rows && plan.is_exactly_once() && value == "now";
  if (!only_accepts) plan.make_source(store, false)->move_to(value, stop);
  if (standing.accounts.empty()) return;

  // A source empties the ledger when it really moves, and not when it is told to stay where it is.
  const std::string left = store.ledger(plan.name());
  const Account::Order order =
      left.empty() && !only_accepts ? Account::Order::replay : Account::Order::go_on;
  for (auto& [sink, account] : standing.accounts) {
    account.order = std::max(account.order, order);
    account.session = 0;
  }
  standing.doubtful = false;
  Ledger ledger(plan, left);
  ledger.set_standing(standing.pack());
  store.commit(plan.name(), {.ledger = ledger.take_changes()});
}

}  // namespace rowcall::engine
