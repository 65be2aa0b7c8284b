#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/records.hpp"
#include "core/settings.hpp"
#include "db/database.hpp"
#include "state/store.hpp"

namespace rowcall::source {

/// What a source is made from. All of it outlives the source.
struct Context {
  /// The source's entry in `sources`.
  const Settings& settings;
  db::Database& database;
  state::Store& store;
  /// The usual time between polls.
  Duration interval{};
  /// Whether each page becomes one message.
  bool per_poll = false;
  /// For `check` and `preview`: save nothing, mark nothing, and commit nothing.
  bool rehearsal = false;
  /// Whether one of its sinks is exactly-once, so that readings need their `imprints`.
  bool exactly_once = false;
  /// Whether the configuration has a source of this name.
  std::function<bool(const std::string&)> is_configured;

  const std::string& name() const { return settings.name; }
};

struct PollOptions {
  /// Someone asked for this poll, so do now what is otherwise done only now and then.
  bool thorough = false;
  /// It follows a poll that left a backlog, without a pause.
  bool continues = false;
  /// Take no more rows than this, if the source can leave the rest for later.
  std::size_t most_rows = SIZE_MAX;
};

/// What follows a reading.
enum class Next : std::uint8_t {
  page,     ///< The poll goes on: read again.
  nothing,  ///< The poll is over, and has left nothing.
  backlog,  ///< The poll is over, and another may find more at once.
  rest,     ///< The same, but the source took less than it was told to: go on even without `drain`.
  held,     ///< The poll is over, and rows are waiting for someone else's transaction.
};

/// How an exactly-once sink knows a row again, whatever page it comes in. A row is not sent if the
/// last one that the sink committed for its place had the same version.
struct Imprint {
  std::uint64_t place = 0;
  std::uint64_t version = 0;
};

/// How an exactly-once sink knows a row that is parked, and that a retry sets back to be polled.
struct Lineage {
  /// The places of its events. If it is parked, the first stays for all of them.
  std::vector<std::uint64_t> events;
  Imprint object;
  /// No later event of its object is pending, so the sink must have this very version.
  bool is_last = false;
  /// The place of the last Delete of its object that comes before it in the poll, or 0.
  std::uint64_t earlier_delete = 0;

  /// The version of an object in a Delete.
  static constexpr std::uint64_t deleted = 1;
};

/// One page of a poll.
struct Reading {
  /// May be empty, but is never null.
  std::shared_ptr<const Page> page = std::make_shared<Page>();
  /// For each row, an id that is the same on each repeat.
  std::vector<Hash> ids;
  /// One for each row, with `Context::exactly_once`. `revive` gives none.
  std::vector<Imprint> imprints;
  /// Likewise, unless `revive` gives parked rows itself.
  std::vector<Lineage> lineages;
  /// The columns of the default key.
  std::vector<std::size_t> key_columns;
  /// The columns by which people, and `revive`, find a row.
  std::vector<std::size_t> locator_columns;
  /// Rows to park without running them through the flow, in order.
  std::vector<Failure> failures;
  bool late = false;
  /// `acknowledge` needs a receipt for it. Its rows may be gone afterwards.
  bool wants_receipt = false;
  /// Every sink has these rows already, so they need only their marks.
  bool delivered_before = false;
  /// Its rows may have been parked before, under other ids. Those dead letters go.
  bool supersedes_letters = false;
  /// Its rows can be read again, so a dead letter need not keep a large one.
  bool stays = false;
  /// To be saved once this page and all before it are settled.
  std::optional<state::Progress> progress;
  Next next = Next::page;
  /// The poll may have been kept from rows, by a gate or by locks.
  bool partial = false;

  /// Whether it ends a poll that has left no row unread.
  bool saw_all() const { return next == Next::nothing && !partial; }
};

/// What a receiver said of a row's last message, or -1 where it said nothing.
struct Answer {
  std::int16_t status = -1;
  std::int32_t partition = -1;
  std::int64_t offset = -1;
};

/// What became of a page that every sink has settled.
struct Receipt {
  /// The page that was read.
  std::shared_ptr<const Page> page;
  /// What the flow made of it. Its failures are all the rows that were parked, in order.
  Records records;
  /// One for each row.
  std::vector<Answer> answers;
};

std::size_t rows_in(std::span<const Receipt> receipts);

struct Acknowledged {
  /// For each receipt, the rows that are still unmarked though unchanged. If a later poll reads
  /// them again, they come back in a receipt without being sent again.
  std::vector<std::vector<std::uint32_t>> unmarked;
  /// The source cut the poll short, and some of the rows beyond may have been sent before.
  bool partial = false;
  /// The poll took as many rows as it may, so more are likely to be waiting.
  bool met_limit = false;
  /// What the source settled by itself, without giving the engine a row.
  state::Tally unseen;
  /// Whether a row that was read at this place may still be waiting for its mark.
  std::function<bool(std::uint64_t place)> is_pending;
  Next next = Next::nothing;
};

/// When a poll that cannot finish marks the rows that are settled so far, rather than roll back.
struct Haste {
  /// Other pollers would send those rows again, so mark them at a stop, a failure or the timeout.
  bool shares_table = false;
  /// The application cannot write meanwhile, so mark them soon, and let it in.
  bool locks_database = false;

  bool any() const { return shares_table || locks_database; }
};

/// How a source is doing, beyond what its last poll threw.
struct Condition {
  /// Why rows are not being delivered although polls succeed.
  std::string fault;
  /// Whose transactions rows are waiting for.
  std::string held_by;
  /// Writers that are still open, but no longer waited for.
  std::string passed_writers;
  /// Counts that `status` shows under these names.
  std::map<std::string, std::int64_t> figures;
};

/// One sentence of `rowcall check`.
struct Finding {
  enum class Level : std::uint8_t { fine, caution, fault };

  Level level = Level::fine;
  std::string text;
};

/// Reads rows; the engine retries, parks and saves progress. One thread at a time. Every call
/// throws Error; after that, and whenever a reading is given up, the engine destroys the source,
/// which rolls back, and makes a new one that works out where it stands from the state.
class Source {
 public:
  /// Waits for no longer than it is told. Gives no receipts unless every page has settled.
  using AwaitReceipts = std::function<std::vector<Receipt>(Duration)>;

  virtual ~Source() = default;

  /// Tests what the settings name, and loads the position. Changes nothing. Call it first.
  virtual void open(const Deadline& deadline) = 0;
  /// The columns of the pages to come. Empty where only a poll can tell.
  virtual std::optional<Columns> columns(const Deadline& deadline) = 0;
  /// Throws `bad_setup` if marking needs a field that the flow's records will not have.
  virtual void expect(const Columns& /*records*/) {}
  /// What it reached and what it would do.
  virtual std::vector<Finding> check(const Deadline& deadline) = 0;
  /// Fixes the starting point for good, unless that has been done.
  virtual void start(const Deadline& /*deadline*/) {}

  /// Begins a poll, which `read` then gives page by page. Moves and marks nothing for good.
  virtual void begin(const PollOptions& options) = 0;
  virtual Reading read(const Deadline& deadline) = 0;

  /// While the poll holds a transaction, the time at which it must give it up. Such a poll ends
  /// with `acknowledge`, once every sink has settled its pages.
  virtual std::optional<Time> transaction_ends() const { return std::nullopt; }
  virtual Haste haste() const { return {}; }
  /// Comes before `acknowledge`, while the sinks work, and may begin that work. Commits nothing.
  virtual void anticipate(const AwaitReceipts& /*await*/, const Deadline& /*deadline*/) {}
  /// Marks the rows and commits. With `haste`, the receipts may hold only the first of the rows.
  virtual Acknowledged acknowledge(std::span<const Receipt> /*receipts*/,
                                   const Deadline& /*deadline*/) {
    return {};
  }

  /// Gives a parked row another chance. Gives it as one row, as it is now if it can be read again;
  /// or gives no row, having seen to it that a later poll reads it.
  virtual Reading revive(const state::DeadLetter& letter, const Deadline& deadline);

  /// Revives as many of the first `letters` as is quick, and at least one. Gives a reading for
  /// each.
  virtual std::vector<Reading> revive_some(std::span<const state::DeadLetter> letters,
                                           const Deadline& deadline);

  /// Moves the position to `beginning`, `now` or a value, whatever it belonged to. Call it in
  /// place of `open`.
  virtual void move_to(const std::string& value, const Deadline& deadline);

  /// No imprint that the state has given out has a higher version.
  virtual std::uint64_t newest_version() const { return UINT64_MAX; }
  /// Whether `open` has found a commit of marks whose outcome nobody can tell. A row that comes
  /// back may then have been flagged anew, so it must be sent although a sink has accepted its id.
  virtual bool has_new_doubts() const { return false; }

  virtual Condition condition() const = 0;
};

/// A kind of source, such as `table`, for the table of kinds.
struct Kind {
  /// A group, named as the kind is.
  Setting setting;
  bool drains_by_default = true;
  /// Whether it goes by marks in its table, rather than by a position.
  bool marks_rows = false;
  /// Throws UsageError for a source's settings that cannot work. Neither call reaches anything.
  void (*validate)(const Settings& source, const db::Dialect& dialect) = nullptr;
  std::unique_ptr<Source> (*make)(const Context& context) = nullptr;
};

/// A source's `rows_per_poll`, or `usual` if that is not given.
std::size_t rows_per_poll(const Settings& source, std::size_t usual);

/// How many of `letters` fit within a source's `dead_letter_limit`, once `taken` bytes are.
std::size_t letters_that_fit(const Settings& source, std::int64_t taken,
                             std::span<const state::DeadLetter> letters);
/// Why the source pauses if that is not all.
Error letters_full(const Settings& source);

}  // namespace rowcall::source
