#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.hpp"
#include "core/hash.hpp"

// What the state holds for each source.

namespace rowcall::state {

/// Something that a source keeps beside its position, such as a page's gaps. Heads are loaded with
/// the position, and bodies one at a time, so that there can be more than fits in memory.
struct Note {
  std::string head;
  /// Null as loaded.
  std::shared_ptr<const std::string> body;
};

/// Where a source stands, or a step by which it moves on.
struct Progress {
  /// The table and columns that the position belongs to, as people would name them.
  std::string identity;
  /// In the source's own format. Empty before the source has started.
  std::string position;
  /// For people. Missing if nothing has been read.
  std::optional<std::string> read_up_to;
  /// Whether to drop all earlier notes first.
  bool drop_notes = false;
  /// The notes to write, by key; an empty entry drops one.
  std::map<std::int64_t, std::optional<Note>> notes;

  /// Makes this the same as saving this and then `later`.
  void append(Progress later);
};

struct DeadLetter {
  /// Given by the state, and never given again.
  std::int64_t number = 0;
  /// The id of the row. A row is parked once for each sink.
  Hash id;
  /// The sink that rejected it; empty if it reached none.
  std::string sink;
  Time parked_at;
  std::string reason;
  /// For people: `id 7`.
  std::string reference;
  /// The packed values by which its source finds the row again.
  std::string locator;
  /// The packed row; empty if it is too large and can be read again.
  std::string content;

  /// What it adds to `Summary::dead_letter_bytes`.
  std::int64_t bytes() const {
    return std::ssize(reason) + std::ssize(reference) + std::ssize(locator) + std::ssize(content);
  }
};

struct Tally {
  std::int64_t rows = 0;
  std::int64_t messages = 0;
  /// Messages that every sink has accepted.
  std::int64_t accepted = 0;
  /// The rest count rows.
  std::int64_t parked = 0;
  std::int64_t filtered = 0;
  std::int64_t late = 0;

  Tally& operator+=(const Tally& more);
  Tally operator-(const Tally& earlier) const;
  bool operator==(const Tally&) const = default;

  /// "Read 3 rows: 3 messages, 3 accepted."
  std::string sentence() const;
};

struct PollRecord {
  Time started;
  Duration took{};
  Tally tally;
  std::string error;
};

/// What is saved in one transaction.
struct Commit {
  std::optional<Progress> progress;
  /// The locators of dead letters to drop, before any are added.
  std::vector<std::string> revived;
  /// The numbers of dead letters to drop, unless this commit parks the same row again.
  std::vector<std::int64_t> resolved;
  std::vector<DeadLetter> parked;
  Tally tally;
  std::vector<PollRecord> polls;
  /// The engine's record of what sinks have settled beyond the position.
  std::optional<std::string> ledger;
  /// The engine's last word on the source, for `status` when nothing is running.
  std::optional<std::string> status;

  bool empty() const;
};

/// A source's row in the state. All is empty for a source that the state does not know.
struct Summary {
  std::string name;
  std::string identity;
  std::optional<std::string> read_up_to;
  /// Set by `rowcall switch`.
  std::optional<bool> switched_on;
  std::string status;
  Tally tally;
  std::int64_t dead_letters = 0;
  std::int64_t dead_letter_bytes = 0;
  /// Newest first, and only as many as were asked for.
  std::vector<PollRecord> recent_polls;
};

}  // namespace rowcall::state
