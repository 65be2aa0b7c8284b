#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "state/documents.hpp"
#include "state/records.hpp"

namespace rowcall::state {

class Backend;

/// The state of all sources. Safe for threads. Every call throws Error. A write that throws has
/// changed nothing or, if a shared state's answer was lost, everything; a commit is safe to repeat.
class Store {
 public:
  /// How many of each source's polls are kept.
  static constexpr int kept_polls = 100;

  explicit Store(std::shared_ptr<Backend> backend);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store();

  Summary summary(const std::string& source, int recent_polls = 0);
  /// Of every source that the state knows, by name, in one exchange.
  std::map<std::string, Summary> summaries(int recent_polls = 0);
  /// The sources whose position's identity contains `identity`.
  std::vector<std::string> sources_of(const std::string& identity);

  /// The position, and the head of every note.
  Progress progress(const std::string& source);
  std::string note_body(const std::string& source, std::int64_t key);
  std::string ledger(const std::string& source);
  /// Newest first.
  std::vector<PollRecord> polls(const std::string& source, int most);
  /// The next few dead letters with a number above `after`, in order.
  std::vector<DeadLetter> dead_letters(const std::string& source, std::int64_t after);

  /// On disk when it returns.
  virtual void commit(const std::string& source, const Commit& commit);
  /// Forgets the switch if `on` is empty.
  void set_switch(const std::string& source, std::optional<bool> on);
  /// Gives all that `from` has to `to`, in place of what `to` has.
  void rename(const std::string& from, const std::string& to);
  /// Drops all that it has of a source, unless that includes dead letters.
  void forget(const std::string& source);

  // The store that a source is given is bound to this process's lease on it. Once the source has
  // passed to another instance, every write throws a `transient` error.

  /// Throws a `transient` error if the lease may have run out. Call it before sending or marking:
  /// it only reads a clock. An embedded state never throws.
  void check_lease() const;

  std::optional<Document> document(const std::string& shelf, const std::string& key);
  std::vector<Document> documents(const std::string& shelf, const Listing& listing = {});
  /// Makes all the edits, in order, or gives false and makes none: if an `if_version` does not hold
  /// beforehand, or a shelf in `if_shelves` has another version.
  bool edit(const std::vector<Edit>& edits, const ShelfVersions& if_shelves = {});
  /// The cheap way to see that a shelf has changed. Those that were never edited are left out.
  ShelfVersions shelf_versions();
  std::int64_t shelf_version(const std::string& shelf) { return shelf_versions()[shelf]; }

  const std::shared_ptr<Backend>& backend() const { return backend_; }

 private:
  class Doubts;

  std::shared_ptr<Backend> backend_;
  std::unique_ptr<Doubts> doubts_;
};

}  // namespace rowcall::state
