#include "engine/delivery/notary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "core/confidential.hpp"
#include "engine/delivery/recovery.hpp"

namespace rowcall::engine {
namespace {

std::uint64_t new_session() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(1)(random);
}

bool has_row(const std::vector<Parcel::Casualty>& parked, std::uint32_t row) {
  return std::ranges::binary_search(parked, row, {}, &Parcel::Casualty::row);
}

}  // namespace

std::unique_ptr<Lane> Notary::make_lane(std::size_t leg, Workers& workers,
                                        std::function<void()> ring) {
  auto lane = std::make_unique<TransactionLane>(plan_, leg, surveyor_, workers, std::move(ring));
  lanes_.push_back(lane.get());
  return lane;
}

bool Notary::recover(Ledger& ledger, const source::Source& source, const Deadline& stop) {
  if (lanes_.empty()) return false;
  if (dispute_) throw Error(*dispute_);
  standing_ = Standing::unpack(ledger.standing());
  surveyor_.reset(standing_.serial);
  changed_ = false;
  const auto is_sure = [&](const TransactionLane* lane) {
    const auto account = standing_.accounts.find(plan_.sinks[lane->leg()].name);
    return lane->session() != 0 && account != standing_.accounts.end() &&
           account->second.session == lane->session();
  };
  if (was_here_ && std::ranges::all_of(lanes_, is_sure)) return false;
  return reclaim(ledger, source, stop);
}

bool Notary::reclaim(Ledger& ledger, const source::Source& source, const Deadline& stop) {
  // A shared state refuses this to an instance that has lost the source, which then fences nobody.
  store_.commit(plan_.name(), {});
  std::vector<Witness> witnesses;
  for (const TransactionLane* lane : lanes_) {
    const NamedSink& sink = plan_.sinks[lane->leg()];
    const auto account = standing_.accounts.find(sink.name);
    witnesses.push_back(Witness::summon(
        plan_, sink, account == standing_.accounts.end() ? Account{} : account->second, stop));
  }
  const state::Summary summary = store_.summary(plan_.name());
  std::optional<state::Progress> progress;
  try {
    progress = reconcile(plan_, summary, was_here_, standing_, witnesses);
  } catch (const Error& error) {
    // Another try would find the same, and fence whoever is rightly at work.
    dispute_ = error;
    throw;
  }
  const bool moves = progress.has_value();

  std::vector<Checkpoint> checkpoints;
  for (const Witness& witness : witnesses) {
    Checkpoint& next = checkpoints.emplace_back(witness.checkpoint.value_or(Checkpoint{}));
    Account& account = standing_.accounts[witness.sink.name];
    account.earlier_session = next.session;
    account.session = next.session = new_session();
    next.number = std::max(next.number, account.number) + 1;
    next.letters = living_letters(next.letters);
    // A delivery that this state has never heard of shows that it is an older copy.
    for (Unpacker in(next.rows); !in.done() && account.order == Account::Order::none;) {
      const source::Imprint imprint{in.number(), in.number()};
      standing_.doubtful |= imprint.version > source.newest_version();
    }
  }
  save(ledger, std::move(progress));

  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    Witness& witness = witnesses[i];
    checkpoints[i].footing = surveyor_.footing();
    witness.commit(checkpoints[i], stop);
    Account& account = account_of(*lanes_[i]);
    account.source = plan_.name();
    account.order = Account::Order::none;
    account.number = checkpoints[i].number;
  }
  save(ledger, std::nullopt);
  for (std::size_t i = 0; i < lanes_.size(); ++i)
    lanes_[i]->resume({witnesses[i].sink.sink, std::move(witnesses[i].claim)}, checkpoints[i]);
  was_here_ = true;
  return moves;
}

void Notary::save(Ledger& ledger, std::optional<state::Progress> progress) {
  // Should the commit fail, the ledger must not save this later without the progress.
  Ledger next = ledger;
  next.set_standing(standing_.pack());
  store_.commit(plan_.name(), {.progress = std::move(progress), .ledger = next.take_changes()});
  ledger = std::move(next);
  surveyor_.reset(standing_.serial);
}

std::string Notary::living_letters(std::string_view packed) const {
  Packer living;
  std::map<std::uint64_t, std::uint64_t> sent;
  for (Unpacker in(packed); !in.done();) {
    const std::uint64_t number = in.number();
    sent[number] = in.number();
  }
  while (!sent.empty()) {
    const auto after = static_cast<std::int64_t>(sent.begin()->first) - 1;
    const std::vector<state::DeadLetter> letters = store_.dead_letters(plan_.name(), after);
    if (letters.empty()) break;
    for (const state::DeadLetter& letter : letters) {
      const source::Imprint imprint = TransactionLane::imprint_of(letter);
      const auto found = sent.find(imprint.place);
      if (found != sent.end() && found->second == imprint.version)
        Imprints::append(living, imprint);
    }
    sent.erase(sent.begin(), sent.upper_bound(letters.back().number));
  }
  return living.take();
}

void Notary::stand_down() {
  was_here_ = false;
  dispute_.reset();
}

std::vector<bool> Notary::known_rows(TransactionLane& lane, const Parcel& parcel) {
  if (parcel.is_retry()) {
    std::vector<bool> known;
    for (const source::Imprint& letter : parcel.reading.imprints)
      known.push_back(lane.letters().take(letter.place, parcel.number) == letter.version);
    return known;
  }
  const Spared& spared = account_of(lane).spared;
  const std::vector<source::Lineage>& lineages = parcel.reading.lineages;
  if (!lane.rows().has_loose() && spared.versions.empty()) return {};
  std::vector<bool> known(parcel.rows());
  for (std::uint32_t row = 0; row < known.size(); ++row) {
    const source::Imprint imprint = parcel.reading.imprints[row];
    const std::optional<std::uint64_t> version = lane.rows().take(imprint.place, parcel.number);
    known[row] = version == imprint.version || (!lineages.empty() && spared.covers(lineages[row]));
    if (known[row] || !version || !standing_.doubtful) continue;
    throw Error(
        ErrorKind::bad_setup,
        fmt::format("Sink '{}' has the row with {}, which the poll gives again. The state was lost "
                    "or is an older copy, so it cannot tell whether that row was never marked, or "
                    "has been flagged anew. Mark the rows that the sink has yourself, or send them "
                    "again with: rowcall position {} --set now",
                    plan_.sinks[lane.leg()].name, confidential(parcel.reference(row)),
                    plan_.name()));
  }
  return known;
}

void Notary::recall(Parcel& parcel, const Deadline& deadline) {
  for (TransactionLane* lane : lanes_) {
    if (parcel.legs[lane->leg()].outcomes.empty()) continue;
    std::vector<bool> known = known_rows(*lane, parcel);
    if (std::ranges::count(known, true) > 0)
      parcel.leave_out(plan_, lane->leg(), std::move(known), deadline);
  }
}

bool Notary::remembers() const {
  return (standing_.doubtful || !plan_.kind->marks_rows) &&
         std::ranges::any_of(lanes_, [](auto* lane) { return lane->rows().has_loose(); });
}

void Notary::settle(const Parcel& parcel, const std::vector<Parcel::Casualty>& parked) {
  changed_ |= parcel.rows() > 0 || parcel.reading.progress.has_value();
  note_lineages(parcel, parcel.rows(), parked);
}

void Notary::salvage(const Parcel& parcel, std::size_t rows) {
  changed_ |= !parcel.reading.lineages.empty();
  note_lineages(parcel, rows, {});
}

void Notary::note_lineages(const Parcel& parcel, std::size_t rows,
                           const std::vector<Parcel::Casualty>& parked) {
  const std::vector<source::Lineage>& lineages = parcel.reading.lineages;
  if (lineages.empty()) return;
  for (const TransactionLane* lane : lanes_) {
    std::set<std::uint32_t> lacking;
    for (const Parcel::Casualty& casualty : parked) {
      if (casualty.sink.empty() || casualty.sink == plan_.sinks[lane->leg()].name)
        lacking.insert(casualty.row);
    }
    Spared& spared = account_of(*lane).spared;
    const std::vector<bool>& left_out = parcel.legs[lane->leg()].rows_before;
    for (std::uint32_t row = 0; row < rows; ++row) {
      if (!lacking.contains(row))
        spared.note(lineages[row], has_row(parked, row), !left_out.empty() && left_out[row]);
    }
  }
}

void Notary::finish(const Parcel& parcel, bool left_unmarked) {
  changed_ |= parcel.rows() > 0;
  for (TransactionLane* lane : lanes_) {
    lane->letters().release(parcel.number);
    left_unmarked ? lane->rows().loosen(parcel.number) : lane->rows().release(parcel.number);

    Spared& spared = account_of(*lane).spared;
    if (spared.versions.empty()) continue;
    const std::vector<Parcel::Casualty> parked = parcel.casualties(plan_);
    for (std::uint32_t row = 0; row < parcel.reading.lineages.size(); ++row)
      spared.release(parcel.reading.lineages[row], has_row(parked, row));
  }
}

void Notary::finish_marking(const source::Acknowledged& acknowledged) {
  if (lanes_.empty() || !acknowledged.is_pending) return;
  const bool saw_all = !acknowledged.partial && !acknowledged.met_limit;
  if (saw_all) changed_ |= std::exchange(standing_.doubtful, false);
  for (TransactionLane* lane : lanes_) {
    if (!standing_.doubtful) {
      lane->rows().keep_only(
          [&](source::Imprint imprint) { return acknowledged.is_pending(imprint.place); });
    }
    auto& spared = account_of(*lane).spared.versions;
    if (saw_all && !spared.empty() && store_.summary(plan_.name()).dead_letters == 0) {
      spared.clear();
      changed_ = true;
    }
  }
}

void Notary::catch_up() {
  if (plan_.kind->marks_rows && !standing_.doubtful) return;
  changed_ |= std::exchange(standing_.doubtful, false);
  for (TransactionLane* lane : lanes_)
    lane->rows().keep_only([](source::Imprint /*imprint*/) { return false; });
}

void Notary::sign(Ledger& ledger) {
  if (!std::exchange(changed_, false) || lanes_.empty()) return;
  standing_.serial = surveyor_.serial() + 1;
  for (const TransactionLane* lane : lanes_) account_of(*lane).number = lane->number();
  ledger.set_standing(standing_.pack());
}

void Notary::saved(const state::Commit& commit) {
  if (lanes_.empty()) return;
  surveyor_.follow(commit, commit.ledger ? standing_.serial : surveyor_.serial());
  for (TransactionLane* lane : lanes_) {
    lane->rows().drop_released();
    lane->letters().drop_released();
  }
}

}  // namespace rowcall::engine
