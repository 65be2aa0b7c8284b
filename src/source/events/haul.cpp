#include "source/events/haul.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace rowcall::source {

std::string event_locator(Value id) {
  Page page(Columns{{.name = "event_id", .hidden = true}});
  page.add(id);
  return page.pack(0);
}

Haul::Haul(Claim claim, Objects& objects, const Deliveries* earlier, const Access& access)
    : claim_(std::move(claim)), objects_(objects) {
  const std::size_t claimed = claim_.claimed.size();
  const auto event_at = [&](std::uint32_t i) -> const Event& {
    return i < claimed ? claim_.claimed[i] : claim_.others[i - claimed];
  };
  std::vector<std::uint32_t> order(claimed + claim_.others.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(order, raised_before, event_at))
    std::ranges::sort(order, raised_before, event_at);
  std::vector<std::uint32_t> queue(claimed);
  for (const std::uint32_t i : order) {
    if (i < claimed) queue[i] = static_cast<std::uint32_t>(events_.size());
    events_.push_back(event_at(i));
  }
  subjects_ = objects.identify(events_, access);
  const std::vector<bool> is_outlived = outlive_deletes(access);
  for (std::uint32_t event = 0; earlier != nullptr && event < events_.size(); ++event)
    subjects_.changes[event].delivery = earlier->find(hash_of(event).low);
  messages_ = merge_changes(subjects_.changes, queue);
  add_restorations(is_outlived);
  if (earlier == nullptr) return;
  last_events_.resize(events_.size());
  last_deletes_.resize(events_.size());
  for (std::uint32_t event = 0; event < events_.size(); ++event)
    last_events_[subjects_.changes[event].object] = event;
}

void Haul::read_objects(std::size_t page_bytes, std::size_t most_bytes, const Access& snapshot) {
  std::vector<Page> lookups;
  for (const Page& keys : subjects_.keys) lookups.emplace_back(keys.shared_columns());
  std::vector<std::size_t> lookup_of;
  for (const Merged& message : messages_) {
    const Subjects::Subject& subject = subjects_.subjects[message.lead];
    lookup_of.push_back(lookups[subject.type].size());
    if (subject.fault.empty() && subjects_.changes[message.lead].verb != Verb::remove)
      lookups[subject.type].add_row(subjects_.keys[subject.type], subject.key);
  }
  for (std::size_t type = 0; type < lookups.size(); ++type)
    objects_.types()[type].branch.begin(lookups[type]);

  for (std::size_t bytes = 0; !is_whole() && bytes < most_bytes;) {
    const auto page = std::make_shared<Page>(objects_.columns());
    Reading reading{.page = page};
    for (; !is_whole() && page->bytes() < page_bytes && bytes < most_bytes; ++taken_) {
      const auto message = static_cast<std::uint32_t>(taken_);
      const std::size_t before = page->bytes();
      const Row row = add_row(*page, messages_[message], lookup_of[message], snapshot);
      bytes += page->bytes() - before + row.wasted;
      if (row.is_gone) {
        gone_.push_back({message});
        continue;
      }
      message_of_row_.push_back(message);
      if (!row.fault.empty())
        reading.failures.push_back({static_cast<std::uint32_t>(page->size() - 1), row.fault});
    }
    if (!page->empty()) readings_.push_back(std::move(reading));
  }
  for (ObjectType& type : objects_.types()) type.branch.end();
}

Haul::Row Haul::add_row(Page& page, const Merged& message, std::size_t lookup,
                        const Access& snapshot) {
  const Subjects::Subject& subject = subjects_.subjects[message.lead];
  const std::size_t rows = page.size();
  if (subject.is_unknown) return {.is_gone = true};
  Row row{.fault = subject.fault};
  if (row.fault.empty()) {
    ObjectType& type = objects_.types()[subject.type];
    try {
      add_front(page, message.lead);
      const bool is_delete = subjects_.changes[message.lead].verb == Verb::remove;
      const Branch::Room room{type.most_bytes, page.arena().size()};
      row.is_gone = !is_delete && !type.branch.write(page.arena(), lookup, room, snapshot);
      page.end_cell(is_delete ? Type::null : Type::json);
      add_back(page, message.lead);
      if (row.is_gone) page.truncate(rows);
      return row;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::bad_data) throw;
      page.truncate(rows);
      row = {.fault = error.what(),
             .wasted = error.code() == Branch::too_large ? type.most_bytes : 0};
    }
  }
  add_bare_row(page, events_[message.lead]);
  return row;
}

void Haul::add_front(Page& page, std::uint32_t event) const {
  const Subjects::Subject& subject = subjects_.subjects[event];
  const ObjectType& type = objects_.types()[subject.type];
  page.add({Type::text, type.relation.name});
  page.add({Type::text, verb_names[static_cast<std::size_t>(subjects_.changes[event].verb)]});
  type.key_writer.write(page.arena(), subjects_.keys[subject.type], subject.key);
  page.end_cell(Type::json);
}

void Haul::add_back(Page& page, std::uint32_t event) const {
  const Subjects::Subject& subject = subjects_.subjects[event];
  const Page& keys = subjects_.keys[subject.type];
  page.add(events_[event][Role::id]);
  if (keys.width() == 1) {
    page.add(keys.at(subject.key, 0));
  } else {
    for (std::size_t column = 0; column < keys.width(); ++column) {
      page.arena().append(column == 0 ? '[' : ',');
      std::ignore = write_json(page.arena(), keys.at(subject.key, column));  // As in `key`.
    }
    page.arena().append(']');
    page.end_cell(Type::json);
  }
  page.add(events_[event][Role::priority]);
  page.add(events_[event][Role::time]);
}

void Haul::add_bare_row(Page& page, const Event& event) {
  const Value absent{Type::absent, {}};
  for (const Value value :
       {event[Role::object], event[Role::verb], event[Role::key], absent, event[Role::id],
        event[Role::key], event[Role::priority], event[Role::time]}) {
    page.add(value);
  }
}

void Haul::explain_gone(const Queue& queue, const Access& access) {
  if (gone_.empty()) return;
  std::vector<bool> is_deleted(events_.size());
  for (const Change& change : subjects_.changes) {
    if (change.verb == Verb::remove) is_deleted[change.object] = true;
  }
  std::vector<std::vector<Event>> unexplained(subjects_.keys.size());
  for (Gone& gone : gone_) {
    const std::uint32_t lead = messages_[gone.message].lead;
    if (subjects_.subjects[lead].is_unknown) continue;
    const Change& change = subjects_.changes[lead];
    gone.is_obsolete = change.is_from_child || is_deleted[change.object];
    if (!gone.is_obsolete) unexplained[subjects_.subjects[lead].type].push_back(events_[lead]);
  }
  // The Delete may have been committed since the claim, or may not be due.
  std::vector<std::unordered_set<std::string>> deleted;
  for (const ObjectType& type : objects_.types())
    deleted.push_back(queue.deleted_keys(type.relation.name, unexplained[deleted.size()], access));
  for (Gone& gone : gone_) {
    const std::uint32_t lead = messages_[gone.message].lead;
    if (subjects_.subjects[lead].is_unknown) continue;
    gone.is_obsolete |=
        deleted[subjects_.subjects[lead].type].contains(std::string(events_[lead][Role::key].text));
  }
}

Hash Haul::hash_of(std::uint32_t event) const {
  // A restoration is its Delete's event under another verb.
  return events_[event].hash(subjects_.changes[event].verb);
}

void Haul::imprint(Reading& reading, const Merged& message, std::uint64_t number_of_row,
                   Deliveries& deliveries) {
  // A change since it was sent is left to the object's later events. If there are none, the
  // message is a new one: some triggers raise nothing for an object that has an event pending.
  const std::uint32_t last = last_events_[subjects_.changes[message.lead].object];
  const bool is_last = message.lead == last || std::ranges::count(message.duplicates, last) > 0;
  Hash place = hash_of(message.lead);
  const std::uint64_t version = is_last ? number_of_row : deliveries.number(place);
  const auto note = [&](const Hash& hash) {
    deliveries.assign(hashes_.emplace_back(hash), version);
  };
  note(place);
  for (const std::uint32_t event : message.duplicates) {
    note(hash_of(event));
    place = place.with(hashes_.back());
  }
  if (!message.duplicates.empty()) note(place);
  reading.lineages.push_back(trace(message, *reading.page, reading.imprints.size(), is_last));
  reading.imprints.push_back({place.low, version});
}

Lineage Haul::trace(const Merged& message, const Page& page, std::size_t row, bool is_last) {
  const auto hash_at = [&](Objects::Place column) { return Hash::of(page.at(row, column).text); };
  const Change& change = subjects_.changes[message.lead];
  const bool deletes = change.verb == Verb::remove;
  Lineage lineage{.events = {hash_of(message.lead).low},
                  .object = {hash_at(Objects::object).with(hash_at(Objects::key)).low,
                             deletes ? Lineage::deleted : hash_at(Objects::data).low},
                  .is_last = is_last,
                  .earlier_delete = last_deletes_[change.object]};
  for (const std::uint32_t event : message.duplicates) lineage.events.push_back(hash_of(event).low);
  if (deletes) last_deletes_[change.object] = lineage.events.front();
  return lineage;
}

void Haul::number(Deliveries& deliveries, const Context& context) {
  auto message = message_of_row_.begin();
  std::size_t repeats = 0;
  std::uint64_t last_number = 0;
  for (Reading& reading : readings_) {
    for (std::size_t row = 0; row < reading.page->size(); ++row, ++message) {
      // An object that was changed, and changed back, is no repeat either.
      Hash hash = reading.page->hash(row);
      for (const std::uint32_t event : messages_[*message].duplicates)
        hash = hash.with(Hash::of(events_[event][Role::id].text));
      const std::uint64_t number = deliveries.number(hash);
      hashes_.push_back(hash);
      reading.ids.push_back(Deliveries::id(hash, number));
      if (context.exactly_once) imprint(reading, messages_[*message], number, deliveries);
      hashes_end_.push_back(hashes_.size());
      if (context.per_poll && row > 0 && number != last_number && repeats == 0) repeats = row;
      last_number = number;
    }
  }
  deliveries.save();
  if (repeats == 0 || readings_.size() > 1) return;
  // The rest waits for the next poll.
  Reading& reading = readings_.front();
  std::vector<std::uint32_t> rows(repeats);
  std::iota(rows.begin(), rows.end(), 0);
  reading.page = std::make_shared<Page>(reading.page->select(rows));
  reading.ids.resize(repeats);
  reading.imprints.resize(std::min(reading.imprints.size(), repeats));
  reading.lineages.resize(reading.imprints.size());
  hashes_end_.resize(repeats);
  std::erase_if(reading.failures, [&](const Failure& failure) { return failure.row >= repeats; });
  taken_ = message_of_row_[repeats];
  std::erase_if(gone_, [&](const Gone& gone) { return gone.message >= taken_; });
}

bool Haul::is_partial() const {
  std::size_t events = 0;
  for (std::size_t i = 0; i < taken_; ++i) events += 1 + messages_[i].duplicates.size();
  return claim_.is_partial || events < events_.size();
}

Reading Haul::next() {
  Reading reading;
  if (!is_spent()) {
    reading = std::move(readings_.front());
    readings_.pop_front();
  }
  reading.key_columns = {Objects::object_key};
  reading.locator_columns = {Objects::event_id};
  reading.wants_receipt = reading.supersedes_letters = true;
  reading.next = is_spent() ? Next::nothing : Next::page;
  return reading;
}

Haul::Settlement Haul::settle(std::span<const Receipt> receipts, bool skips_missing) const {
  Settlement settlement;
  // One failed event stands for its duplicates, since a retry reads the object anew.
  const auto add = [&](const Merged& message, const std::string* failure) {
    (failure != nullptr ? settlement.failed : settlement.done).push_back(events_[message.lead]);
    if (failure != nullptr) settlement.reasons.push_back(*failure);
    for (const std::uint32_t event : message.duplicates) {
      settlement.done.push_back(events_[event]);
      settlement.unseen.push_back(events_[event]);
    }
    settlement.merged += std::ssize(message.duplicates);
  };

  auto message = message_of_row_.begin();
  const std::string* earlier_reason = nullptr;
  for (const Receipt& receipt : receipts) {
    auto failure = receipt.records.failures.begin();
    for (std::uint32_t row = 0; row < receipt.page->size(); ++row) {
      const bool has_failed = failure != receipt.records.failures.end() && failure->row == row;
      const std::string* reason = has_failed ? &failure++->reason : earlier_reason;
      const Merged& merged = messages_[*message++];
      earlier_reason = merged.is_continued ? reason : nullptr;
      if (!merged.is_continued) add(merged, reason);
    }
  }
  const bool is_part = rows_in(receipts) < rows();
  for (const Gone& gone : gone_) {
    // An obsolete event must not outlast its Delete, without which its row would count as missing.
    if (is_part && !gone.is_obsolete) continue;
    const Merged& merged = messages_[gone.message];
    const Event& lead = events_[merged.lead];
    settlement.unseen.push_back(lead);
    const Subjects::Subject& subject = subjects_.subjects[merged.lead];
    ++(subject.is_unknown ? settlement.unknown
       : gone.is_obsolete ? settlement.obsolete
                          : settlement.missing);
    if (gone.is_obsolete || (skips_missing && !subject.is_unknown)) {
      add(merged, nullptr);
      continue;
    }
    const Relation& relation = objects_.types()[subject.type].relation;
    const std::string reason =
        subject.is_unknown
            ? subject.fault
            : fmt::format("No row of {} has the key {}, and no Delete is pending for it.",
                          relation.match.table.name, quoted_text(lead.text(Role::key)));
    add(merged, &reason);
    Page page(objects_.columns());
    add_bare_row(page, lead);
    settlement.letters.push_back({.id = page.hash(0),
                                  .parked_at = calendar_now(),
                                  .reason = reason,
                                  .reference = "event_id " + display(lead[Role::id]),
                                  .locator = event_locator(lead[Role::id]),
                                  .content = page.pack(0)});
  }
  return settlement;
}

}  // namespace rowcall::source
