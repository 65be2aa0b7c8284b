#include "db/odbc/result.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/adapter.hpp"

namespace rowcall::db::odbc {

Result::Result(Link& link, Plan plan, bool may_write)
    : plan_(std::move(plan)), may_write_(may_write), query_(link) {
  // Run directly, a statement's SET and temporary tables outlast it on SQL Server.
  plan_.is_prepared |= plan_.arguments.width() > 0;
  if (!plan_.is_prepared) return;
  query_.prepare(plan_.sql);
  if (link.family() == Family::oracle) return;  // It counts the cursors that it binds by itself.
  SQLSMALLINT markers = 0;
  query_.check(SQLNumParams(query_.handle(), &markers));
  require_parameters(static_cast<SQLUSMALLINT>(markers), plan_.arguments.width(), link.who());
}

Result::~Result() {
  try {
    if (may_write_ && !failure_) finish();
  } catch (const std::exception&) {
    // This keeps a transaction from committing after an error that nobody saw.
    query_.link().mark_broken();
  }
}

bool Result::execute() { return plan_.is_prepared ? query_.execute() : query_.run(plan_.sql); }

void Result::run(std::size_t row) {
  arguments_.bind(query_, plan_.arguments, row);
  // A batch whose first statement changes no row may still go on to give rows.
  if ((!execute() && (!query_.link().is_wide() || !query_.next_result())) || !query_.find_rows())
    return;
  if (!plan_.layout) plan_.layout = std::make_shared<const Layout>(plan_.lay_out(query_));
  if (query_.width() != plan_.layout->fields.size()) {
    throw Error(
        ErrorKind::transient,
        fmt::format("{} changed the columns of a statement while it ran.", query_.link().who()));
  }
  reader_.emplace(query_, *plan_.layout);
}

Page Result::fetch(const PageLimit& limit) {
  Page page = new_page();
  fill(page, limit);
  return page;
}

void Result::fill(Page& page, const PageLimit& limit) {
  if (failure_) std::rethrow_exception(failure_);
  if (!reader_) return;
  try {
    for (bool full = false; reader_->has_row(); full = limit.reached_by(page)) {
      if (full) return;
      reader_->read(page);
    }
    finish();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

void Result::finish() {
  if (!reader_) return;
  reader_.reset();
  if (query_.next_result() && query_.find_rows()) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("{} gave several sets of rows for one statement, but only one can be "
                            "read.",
                            query_.link().who()));
  }
  query_.check(SQLFreeStmt(query_.handle(), SQL_CLOSE));
}

void Result::count(std::size_t first, std::size_t end, std::vector<std::int64_t>& counts) {
  constexpr std::size_t longest_array = 1000;
  const std::size_t most = std::min(end - first, longest_array);
  const std::size_t runs = arguments_.bind(query_, plan_.arguments, first, most);
  if (runs > 1 && outcomes_.empty()) {
    outcomes_.resize(longest_array);
    query_.set(SQL_ATTR_PARAM_STATUS_PTR, outcomes_.data());
  }
  // An array in which only some rows fail counts as a success.
  const auto check_outcomes = [&] {
    if (std::ranges::count(outcomes_, SQL_PARAM_ERROR) > 0) query_.check(SQL_ERROR);
  };
  std::vector<std::int64_t> given;
  bool changed = execute();
  do {
    check_outcomes();
    SQLLEN rows = 0;
    if (std::exchange(changed, true) || runs > 1) query_.check(SQLRowCount(query_.handle(), &rows));
    given.push_back(std::max<SQLLEN>(rows, -1));
  } while (query_.next_result());
  check_outcomes();
  query_.check(SQLFreeStmt(query_.handle(), SQL_CLOSE));

  // On SQL Server the counts of a statement's triggers come before its own.
  if (runs == 1) given = {given.back()};
  if (given.size() != runs) given.assign(runs, -1);
  counts.insert(counts.end(), given.begin(), given.end());
}

}  // namespace rowcall::db::odbc
