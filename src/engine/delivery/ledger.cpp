#include "engine/delivery/ledger.hpp"

#include <algorithm>
#include <utility>

#include "core/packing.hpp"

namespace rowcall::engine {

Ledger::Fate Ledger::Entry::fate() const {
  if (outcome.verdict != sink::Verdict::accepted) return Fate::rejected;
  return is_retried_once ? Fate::retried_once : Fate::accepted;
}

Ledger::Ledger(const Plan& plan, std::string_view saved) {
  for (const NamedSink& sink : plan.sinks) {
    sinks_.push_back(Hash::of(sink.name));
    is_exactly_once_.push_back(sink.sink->is_exactly_once());
  }
  Unpacker in(saved);
  if (in.done()) return;
  bad_run_ = in.number();
  standing_ = in.text();
  while (!in.done()) {
    auto& [outcome, is_retried_once] = settled_[Hash{in.number(), in.number()}];
    const auto fate = static_cast<Fate>(in.number());
    is_retried_once = fate == Fate::retried_once;
    outcome.verdict = fate == Fate::rejected ? sink::Verdict::rejected : sink::Verdict::accepted;
    outcome.status = static_cast<std::int16_t>(in.number() - 1);
    outcome.partition = static_cast<std::int32_t>(in.number() - 1);
    outcome.offset = static_cast<std::int64_t>(in.number() - 1);
  }
}

void Ledger::recall(Parcel& parcel) const {
  if (settled_.empty() || parcel.reading.delivered_before) return;
  for (std::size_t i = 0; i < parcel.legs.size(); ++i) {
    Parcel::Leg& leg = parcel.legs[i];
    for (sink::Outcome& outcome : leg.outcomes) {
      const auto known = settled_.find(key(parcel, i, outcome));
      if (known == settled_.end()) continue;
      const bool accepted = known->second.fate() != Fate::rejected;
      if (!accepted && parcel.is_retry()) continue;
      const std::uint32_t message = outcome.message;
      outcome = known->second.outcome;
      outcome.message = message;
      --leg.unconfirmed;
      leg.accepted_before += accepted ? 1 : 0;
      if (!accepted)
        leg.rejections.push_back({message, "The sink rejected it in an earlier poll."});
    }
  }
}

void Ledger::remember(const Parcel& parcel, bool settled,
                      const std::vector<std::uint32_t>* only_rows) {
  for (std::size_t i = 0; i < parcel.legs.size(); ++i) {
    for (const sink::Outcome& outcome : parcel.legs[i].outcomes) {
      if (outcome.verdict != sink::Verdict::accepted && !settled) continue;
      if (only_rows != nullptr) {
        const auto [first, last] = parcel.rows_of(parcel.batch->messages[outcome.message]);
        const auto row = std::ranges::lower_bound(*only_rows, first);
        if (row == only_rows->end() || *row > last) continue;
      }
      changed_ |= settled_.emplace(key(parcel, i, outcome), Entry{outcome}).second;
    }
  }
}

void Ledger::remember_parked(const Parcel& parcel) {
  for (std::size_t i = 0; i < parcel.legs.size(); ++i) {
    for (const sink::Rejection& rejection : parcel.legs[i].rejections) {
      const sink::Outcome& outcome = parcel.legs[i].outcomes[rejection.message];
      changed_ |= settled_.emplace(key(parcel, i, outcome), Entry{outcome}).second;
    }
  }
}

void Ledger::note_retry(const Parcel& parcel) {
  for (std::size_t i = 0; i < parcel.legs.size() && !settled_.empty(); ++i) {
    for (const sink::Outcome& outcome : parcel.legs[i].outcomes) {
      const auto known = settled_.find(key(parcel, i, outcome));
      if (known == settled_.end()) continue;
      known->second = {outcome, is_exactly_once_[i]};
      changed_ = true;
    }
  }
}

void Ledger::forget_accepted() {
  const auto is_accepted = [](const auto& entry) { return entry.second.fate() == Fate::accepted; };
  changed_ |= std::erase_if(settled_, is_accepted) > 0;
}

void Ledger::forget(const Parcel& parcel) {
  for (std::size_t i = 0; i < parcel.legs.size() && !settled_.empty(); ++i) {
    for (const sink::Outcome& outcome : parcel.legs[i].outcomes) {
      changed_ |= settled_.erase(key(parcel, i, outcome)) > 0;
    }
  }
}

void Ledger::clear() {
  changed_ |= !settled_.empty();
  settled_ = {};
}

void Ledger::set_bad_run(std::size_t rows) { changed_ |= std::exchange(bad_run_, rows) != rows; }

void Ledger::set_standing(std::string packed) {
  standing_ = std::move(packed);
  changed_ = true;
}

std::optional<std::string> Ledger::take_changes() {
  if (!std::exchange(changed_, false)) return std::nullopt;
  Packer out;
  out.number(bad_run_).text(standing_);
  for (const auto& [id, entry] : settled_) {
    const sink::Outcome& outcome = entry.outcome;
    out.number(id.high).number(id.low).number(static_cast<std::uint64_t>(entry.fate()));
    out.number(outcome.status + 1).number(outcome.partition + 1).number(outcome.offset + 1);
  }
  return out.take();
}

}  // namespace rowcall::engine
