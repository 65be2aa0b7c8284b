#pragma once

#include <optional>

#include "db/connection.hpp"
#include "db/odbc/arguments.hpp"
#include "db/odbc/plan.hpp"
#include "db/odbc/reader.hpp"

namespace rowcall::db::odbc {

/// A plan, and the outcome of its latest run.
class Result final : public Rows {
 public:
  /// If it `may_write`, the rest of a batch runs even when its rows are dropped.
  Result(Link& link, Plan plan, bool may_write);
  ~Result() override;

  /// Runs it with one row of its arguments, and moves past any counts to its rows.
  void run(std::size_t row);
  Page fetch(const PageLimit& limit) override;
  bool finished() const override { return !reader_; }
  Page new_page() const { return plan_.layout ? Page(plan_.layout->columns) : Page(); }
  /// Adds rows to `page` until `limit` is reached.
  void fill(Page& page, const PageLimit& limit);
  /// Passes over the remaining rows, and lets the rest of a batch run.
  void finish();

  /// Runs it with rows of its arguments from `first` to at most `end`, and adds a count for each.
  void count(std::size_t first, std::size_t end, std::vector<std::int64_t>& counts);

 private:
  bool execute();

  Plan plan_;
  bool may_write_;
  /// Declared first, so that the driver is done with them before they go.
  Arguments arguments_;
  std::vector<SQLUSMALLINT> outcomes_;
  Query query_;
  std::optional<Reader> reader_;
  std::exception_ptr failure_;
};

}  // namespace rowcall::db::odbc
