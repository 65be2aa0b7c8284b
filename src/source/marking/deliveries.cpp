#include "source/marking/deliveries.hpp"

#include <algorithm>

#include "core/packing.hpp"

namespace rowcall::source {
namespace {

constexpr const char* marks_identity = "the marks in a table";
/// The position is short, and the entries are the head of this note.
constexpr std::int64_t entries_note = 0;
constexpr int most_missed = 100;

}  // namespace

Deliveries::Deliveries(const Context& context, const Deadline& deadline) : context_(context) {
  const state::Progress saved = context.store.progress(context.name());
  if (saved.identity != marks_identity) return;
  Unpacker in(saved.position);
  last_number_ = in.number();
  committing_ = in.text();
  const bool commits_all = in.number() != 0;
  const auto note = saved.notes.find(entries_note);
  in =
      Unpacker(note != saved.notes.end() && note->second ? note->second->head : std::string_view());
  while (!in.done()) {
    const std::uint64_t row = in.number();
    entries_[row] = {last_number_ - in.number(), static_cast<int>(in.number()), in.number(),
                     in.number() != 0, static_cast<Mark>(in.number())};
    if (commits_all) entries_[row].mark = Mark::committing;
  }
  // A rehearsal may come in the middle of a running instance's commit.
  if (!context.rehearsal) resolve_doubt(deadline);
  entries_at_last_save_ = entries_.size();
}

void Deliveries::resolve_doubt(const Deadline& deadline) {
  std::optional<bool> committed;
  if (!committing_.empty()) {
    committed = context_.database.dialect().idioms().has_committed(
        *context_.database.lease(deadline), std::exchange(committing_, {}), deadline);
    changed_ = true;
  }
  if (committed == true)
    std::erase_if(entries_,
                  [](const auto& entry) { return entry.second.mark == Mark::committing; });
  has_new_doubts_ = end_commit(committed ? Mark::missing : Mark::doubtful) && !committed;
  // A doubt is saved only once the engine has acted on it.
  if (!has_new_doubts_) save();
}

bool Deliveries::end_commit(Mark mark) {
  bool any = false;
  for (auto& [row, entry] : entries_) {
    if (entry.mark != Mark::committing) continue;
    entry.mark = mark;
    entry.delivered &= mark != Mark::doubtful;
    any = changed_ = true;
  }
  committing_.clear();
  return any;
}

std::uint64_t Deliveries::find(std::uint64_t place) const {
  const auto entry = entries_.find(place);
  return entry == entries_.end() ? 0 : entry->second.number;
}

void Deliveries::commit(Transaction& transaction, std::span<const Hash> marked,
                        const Deadline& deadline) {
  if (!marked.empty()) {
    committing_ =
        transaction.dialect().idioms().transaction_name(transaction.connection(), deadline);
    std::size_t rows = 0;
    for (const Hash& row : marked)
      rows +=
          std::exchange(entries_.at(row.low).mark, Mark::committing) != Mark::committing ? 1 : 0;
    if (!changed_ && rows == entries_.size()) {
      context_.store.commit(context_.name(), {.progress = position(true)});
    } else {
      changed_ = true;
      save();
    }
  }
  bool is_asked = false;
  try {
    deadline.check("The database");
    is_asked = true;
    transaction.commit(deadline);
  } catch (const Error& error) {
    const bool is_refused = !is_asked || (committing_.empty() && transaction.was_refused(error));
    if (is_refused && end_commit(Mark::missing)) save();
    throw;
  }
  has_named_commit_ = !std::exchange(committing_, {}).empty();
}

std::uint64_t Deliveries::number(const Hash& row, const Hash& key) {
  const auto [entry, is_new] = entries_.try_emplace(row.low);
  entry->second.missed = -1;
  changed_ |= std::exchange(entry->second.mark, Mark::missing) != Mark::missing;
  if (!is_new) return entry->second.number;
  if (!std::exchange(number_is_open_, true)) {
    // From the clock, so that numbers do not come round again when a state is lost.
    last_number_ = std::max<std::uint64_t>(last_number_ + 1, now().time_since_epoch().count());
  }
  if (entries_at_last_save_ > 0 && key.low != 0) renewed_keys_.insert(key.low);
  changed_ = true;
  entry->second.key = key.low;
  return entry->second.number = last_number_;
}

void Deliveries::assign(const Hash& row, std::uint64_t number) {
  Entry& entry = entries_[row.low];
  entry.missed = -1;
  changed_ |= std::exchange(entry.number, number) != number;
}

void Deliveries::note_delivered(const Hash& row) {
  changed_ |= !std::exchange(entries_.at(row.low).delivered, true);
}

void Deliveries::save() {
  number_is_open_ = false;
  if (!renewed_keys_.empty()) {
    std::erase_if(entries_, [&](const auto& entry) {
      return entry.second.missed >= 0 && renewed_keys_.contains(entry.second.key);
    });
    renewed_keys_.clear();
  }
  entries_at_last_save_ = entries_.size();
  if (!changed_ || context_.rehearsal) return;
  Packer out;
  for (const auto& [row, entry] : entries_) {
    out.number(row).number(last_number_ - entry.number).number(std::max(entry.missed, 0));
    out.number(entry.key).number(entry.delivered ? 1 : 0);
    out.number(static_cast<std::uint64_t>(entry.mark));
  }
  state::Progress progress = position(false);
  progress.drop_notes = true;
  progress.notes[entries_note] = state::Note{out.take(), std::make_shared<std::string>()};
  context_.store.commit(context_.name(), {.progress = std::move(progress)});
  changed_ = false;
}

state::Progress Deliveries::position(bool commits_all) const {
  return {.identity = marks_identity,
          .position =
              Packer().number(last_number_).text(committing_).number(commits_all ? 1 : 0).take()};
}

void Deliveries::retire_only(std::span<const Hash> marked) {
  for (const Hash& row : marked) changed_ |= entries_.erase(row.low) > 0;
  save();
}

void Deliveries::retire_doubts() {
  const auto is_doubtful = [](const auto& entry) { return entry.second.mark == Mark::doubtful; };
  changed_ |= std::erase_if(entries_, is_doubtful) > 0;
  save();
}

bool Deliveries::is_awaited(const Entry& entry) const {
  // A crashed instance's locks can hide its rows for longer than that many quick polls take.
  const bool is_young = now() - Time(Duration(entry.number)) < std::chrono::minutes(10);
  return entry.missed < most_missed || (context_.exactly_once && is_young);
}

bool Deliveries::retire(std::span<const Hash> unmarked, bool partial, bool polls_again) {
  partial |= is_patient_;
  const int misses = !is_patient_ || now() >= next_miss_ ? 1 : 0;
  if (misses > 0) next_miss_ = now() + std::chrono::minutes(15);
  decltype(entries_) kept;
  for (const Hash& row : unmarked) (kept[row.low] = entries_.at(row.low)).missed = 0;
  const std::size_t read = kept.size();
  for (const auto& [row, entry] : entries_) {
    if (partial && entry.missed >= 0 && is_awaited(entry))
      kept[row] = {entry.number, std::min(entry.missed + misses, most_missed), entry.key, false,
                   entry.mark};
  }
  changed_ |= kept.size() != entries_.size();
  entries_.clear();  // Its buckets serve the next poll.
  entries_.merge(kept);
  entries_at_last_save_ = entries_.size();
  // The database can tell a successor what this would, unless it restarts. With exactly-once, that
  // doubt would cost more than an id.
  if (!polls_again || !has_named_commit_ || context_.exactly_once) save();
  return entries_.size() > read;
}

}  // namespace rowcall::source
