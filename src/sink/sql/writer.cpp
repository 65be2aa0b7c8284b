#include "sink/sql/writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/confidential.hpp"
#include "db/grammar.hpp"
#include "db/idioms.hpp"

namespace rowcall::sink::sql {
namespace {

using namespace std::chrono_literals;

constexpr Duration catalogue_life = 1min;

bool blames_a_row(const Error& error, const db::WriteForms& forms) {
  return error.kind() == ErrorKind::bad_data ||
         std::ranges::count(forms.row_errors, error.code()) > 0;
}

}  // namespace

/// How hard an attempt looks for culprits. Each is tried when the one before has failed.
enum class Care : std::uint8_t {
  none,
  in_parts,
  /// Deferred constraints are checked at once, since it was the commit that failed.
  undeferred,
};

/// One transaction, in which items are written in parts, each of which is kept or undone whole.
class Writer::Attempt {
 public:
  Attempt(Writer& writer, Loader& loader, const Work& first, Care care, const Deadline& deadline)
      : writer_(writer), loader_(loader), first_(first), care_(care), deadline_(deadline) {
    start();
  }

  std::vector<Culprit> write(std::span<const Item> items, bool stops) {
    if (care_ == Care::none) {
      loader_.load(items, access());
      return {};
    }
    // Whether a row is at fault may depend on rows after it only where constraints are deferred.
    std::vector<Culprit> culprits = sift(items, stops && care_ == Care::in_parts);
    if (care_ == Care::undeferred) acquit(items, culprits);
    if (stops && !culprits.empty()) culprits.resize(1);
    return culprits;
  }

 private:
  Access access() const { return {*writer_.connection_, writer_.database_.dialect(), deadline_}; }

  void start() {
    first_(writer_.begin(deadline_));
    if (care_ == Care::undeferred) access().run(access().forms().immediate_constraints);
  }

  /// Parts shrink towards a culprit and grow again after it, so each costs a few statements.
  std::vector<Culprit> sift(std::span<const Item> items, bool stops) {
    std::vector<Culprit> culprits;
    std::size_t length = items.size() / 4 + 1;
    for (std::size_t done = 0; done < items.size() && (culprits.empty() || !stops);) {
      length = std::min(length, items.size() - done);
      std::optional<std::string> refusal = try_part(items.subspan(done, length));
      if (!refusal) {
        done += length;
        length *= 2;
      } else if (length > 1) {
        length = length / 4 + 1;
      } else {
        culprits.push_back({done++, std::move(*refusal)});
      }
    }
    return culprits;
  }

  /// Drops those that lacked only a later row, such as their parent. The order is lost, so some
  /// culprit must remain to keep this transaction from being committed.
  void acquit(std::span<const Item> items, std::vector<Culprit>& culprits) {
    std::vector<Culprit> guilty;
    for (std::size_t i = culprits.size(); i-- > 0;) {
      if (try_part(items.subspan(culprits[i].item, 1))) guilty.push_back(culprits[i]);
    }
    if (!guilty.empty()) culprits.assign(guilty.rbegin(), guilty.rend());
  }

  /// Gives the reason if the part was refused.
  std::optional<std::string> try_part(std::span<const Item> part) {
    // SQL Server has no transaction to set a savepoint in until something has been written.
    const bool has_savepoint = !kept_.empty();
    if (has_savepoint) savepoint(savepoints().set, savepoints().options);
    try {
      loader_.load(part, access());
    } catch (const Error& error) {
      if (!blames_a_row(error, access().forms())) throw;
      if (!has_savepoint || !return_to_savepoint()) start_again();
      return error.what();
    }
    if (has_savepoint) savepoint(savepoints().release);
    kept_.insert(kept_.end(), part.begin(), part.end());
    return std::nullopt;
  }

  /// Fails if the refusal has ended the whole transaction, as a trigger's may.
  bool return_to_savepoint() {
    try {
      savepoint(savepoints().undo);
      savepoint(savepoints().release);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void start_again() {
    writer_.roll_back(deadline_);
    start();
    loader_.load(kept_, access());
  }

  const db::Grammar::Savepoints& savepoints() const {
    return access().dialect.grammar().savepoints;
  }
  void savepoint(std::string_view verb, std::string_view options = {}) {
    if (!verb.empty()) access().run(fmt::format("{} rowcall_part{}", verb, options));
  }

  Writer& writer_;
  Loader& loader_;
  const Work& first_;
  Care care_;
  const Deadline& deadline_;
  /// What the transaction holds so far.
  std::vector<Item> kept_;
};

Access Writer::access(const Deadline& deadline) {
  if (connection_ && !connection_->reusable()) connection_.reset();
  if (!connection_) connection_ = database_.connect(deadline);
  return {*connection_, database_.dialect(), deadline};
}

Loader& Writer::loader(const Deadline& deadline) {
  if (loader_ && now() - learned_at_ < catalogue_life) return *loader_;
  learned_at_ = now();
  return loader_.emplace(options_, access(deadline));
}

Access Writer::begin(const Deadline& deadline) {
  const Access begun = access(deadline);
  begun.connection.begin(db::Transaction::write, deadline);
  begun.run(begun.forms().strictness);
  return begun;
}

void Writer::roll_back(const Deadline& deadline) {
  if (connection_) connection_->rollback(deadline);
}

void Writer::transact(const Work& work, bool keeps, const Deadline& deadline) {
  try {
    work(begin(deadline));
    if (keeps) return connection_->commit(deadline);
  } catch (...) {
    roll_back(deadline);
    throw;
  }
  roll_back(deadline);
}

std::vector<Writer::Culprit> Writer::commit(std::span<const Item> items, const Work& first,
                                            bool stops, const Deadline& deadline) {
  for (Care care = Care::none;;) {
    const Time began = now();
    try {
      std::vector<Culprit> culprits =
          Attempt(*this, loader(deadline), first, care, deadline).write(items, stops);
      culprits.empty() ? connection_->commit(deadline) : roll_back(deadline);
      return culprits;
    } catch (const Error& error) {
      roll_back(deadline);
      // Nothing is parked or paused for a table that has been altered to fit since.
      loader_.reset();
      if (!blames_a_row(error, database_.dialect().idioms().writes())) {
        if (error.kind() != ErrorKind::bad_setup || learned_at_ > began) throw;
      } else if (care != Care::undeferred) {
        care = care == Care::none ? Care::in_parts : Care::undeferred;
      } else {
        throw Error(ErrorKind::bad_setup,
                    "The database refuses these rows together, but no one of them alone: " +
                        confidential(error.what()));
      }
    }
  }
}

}  // namespace rowcall::sink::sql
