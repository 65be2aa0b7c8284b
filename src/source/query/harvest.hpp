#pragma once

#include <deque>
#include <memory>
#include <stop_token>
#include <vector>

#include "source/children/children.hpp"
#include "source/marking/deliveries.hpp"
#include "source/marking/transaction.hpp"
#include "source/query/poll_statement.hpp"
#include "source/twins.hpp"

namespace rowcall::source {

/// The result of one poll. Its first part is held in memory, so that the connection is free for
/// children and marks. What does not fit is streamed, which only a poll without those can do.
class Harvest {
 public:
  /// Runs the poll, and holds up to about `most_bytes` of its result in pages of `page_bytes`.
  /// The result counts as ending after `most_rows`.
  Harvest(const Transaction& transaction, const PollStatement& poll, const std::string& sql,
          std::size_t page_bytes, std::size_t most_bytes, const Deadline& deadline,
          std::size_t most_rows = SIZE_MAX);
  Harvest(const Harvest&) = delete;
  Harvest& operator=(const Harvest&) = delete;
  /// Closes the connection rather than read the rest of a result that is not whole.
  ~Harvest() { abandon_.request_stop(); }

  /// Whether all of the result is held.
  bool is_whole() const { return !rest_; }
  const Columns& columns() const { return *columns_; }
  /// Of the part that is held.
  std::size_t rows() const { return rows_; }
  std::size_t bytes() const { return bytes_; }

  /// How many different values the rows held have in these columns.
  std::size_t distinct(std::span<const std::size_t> columns) const;

  /// Gives false, having kept only the first rows, if their children pass `most_bytes`.
  bool attach(Children& children, std::size_t most_bytes, const Deadline& deadline);
  /// Stands for all rows held, in any order.
  Hash digest();
  /// Whether one of the rows held has a hash among these. Call it before `number`.
  bool has_any(std::span<const Hash> hashes);
  /// Gives each row its id. With `per_poll`, rows that were sent together before are put together.
  void number(Deliveries& deliveries, std::span<const std::size_t> key, const Context& context);

  /// The next page and its ids. Only those that were held want a receipt.
  Reading next();
  bool is_spent() const { return held_.empty() && !rest_; }
  /// The hashes by which Deliveries knows the rows of each page that wants a receipt.
  const std::vector<std::vector<Hash>>& hashes() const { return given_; }

 private:
  struct Held {
    Page page;
    std::vector<Failure> failures;
    std::vector<Hash> hashes;
    std::vector<Hash> ids;
    std::vector<Imprint> imprints;
    bool delivered = false;
  };

  void hash_rows();
  void regroup(const std::vector<std::uint64_t>& numbers, const Deliveries& deliveries);

  const Transaction& transaction_;
  const PollStatement& poll_;
  std::stop_source abandon_;
  std::stop_callback<std::function<void()>> relay_;
  std::size_t page_bytes_;
  std::unique_ptr<db::Rows> rest_;
  std::shared_ptr<const Columns> columns_;
  std::deque<Held> held_;
  Twins twins_;
  std::vector<std::vector<Hash>> given_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  std::uint64_t stream_number_ = 0;
};

}  // namespace rowcall::source
