#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "db/database.hpp"
#include "sink/sql/loader.hpp"

namespace rowcall::sink::sql {

/// The transactions of a sink. Their connection is outside the database's pool, which a source may
/// have emptied while it waits for this sink. One thread at a time.
class Writer {
 public:
  using Work = std::function<void(const Access&)>;

  /// An item that the database refuses.
  struct Culprit {
    std::size_t item = 0;
    std::string reason;
  };

  /// Both must outlive it.
  Writer(db::Database& database, const Options& options) : database_(database), options_(options) {}

  /// Outside a transaction. What it gives lasts until the next call on this writer.
  Access access(const Deadline& deadline);
  /// Made anew after a failure, and now and then.
  Loader& loader(const Deadline& deadline);
  /// Runs `work` in a transaction, which is committed only if it `keeps`.
  void transact(const Work& work, bool keeps, const Deadline& deadline);

  /// Commits `first` and all `items` in one transaction. If the database refuses any, it commits
  /// nothing and gives those in order, or with `stops` just the first.
  std::vector<Culprit> commit(std::span<const Item> items, const Work& first, bool stops,
                              const Deadline& deadline);

 private:
  class Attempt;

  Access begin(const Deadline& deadline);
  void roll_back(const Deadline& deadline);

  db::Database& database_;
  const Options& options_;
  std::unique_ptr<db::Connection> connection_;
  std::optional<Loader> loader_;
  Time learned_at_;
};

}  // namespace rowcall::sink::sql
