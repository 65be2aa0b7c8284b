#include "db/odbc/session.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/grammar.hpp"
#include "db/odbc/result.hpp"
#include "db/odbc/unicode.hpp"
#include "db/sql_shape.hpp"

namespace rowcall::db::odbc {

/// The span of a call that is made outside a transaction. Inside one it does nothing.
class Session::Reading {
 public:
  explicit Reading(Session& session) : session_(session.in_transaction() ? nullptr : &session) {
    try {
      if (session_ != nullptr) session_->enter(std::nullopt);
    } catch (...) {
      session_->link().mark_broken();
      throw;
    }
  }
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() {
    if (session_ != nullptr) session_->rollback();
  }

 private:
  Session* session_;
};

/// Rows whose reading ends as soon as they do.
class Session::LoneRows final : public Rows {
 public:
  LoneRows(Session& session, const std::string& sql, const Page& parameters)
      : reading_(std::in_place, session), rows_(session.stream(sql, parameters)) {}

  Page fetch(const PageLimit& limit) override {
    if (!rows_) return Page(columns_);
    Page page = rows_->fetch(limit);
    if (!rows_->finished()) return page;
    columns_ = page.shared_columns();
    rows_.reset();
    reading_.reset();
    return page;
  }
  bool finished() const override { return !rows_; }

 private:
  std::optional<Reading> reading_;
  std::unique_ptr<Rows> rows_;
  std::shared_ptr<const Columns> columns_;
};

std::unique_ptr<Session> Session::open(const Target& target,
                                       std::shared_ptr<Lifeline> lifeline) try {
  auto link = std::make_unique<Link>(target, std::move(lifeline));
  std::unique_ptr<Session> session;
  if (target.family == Family::postgresql) {
    session = postgres_session(std::move(link));
  } else if (target.family == Family::mysql) {
    session = mysql_session(std::move(link));
  } else if (target.family == Family::sqlite) {
    session = sqlite_session(std::move(link));
  } else {
    session = std::make_unique<Session>(std::move(link));
  }
  session->set_up();
  return session;
} catch (const Error& error) {
  // A logon trigger or a first statement may raise anything, but no row has been seen yet.
  if (error.kind() != ErrorKind::bad_data) throw;
  throw Error(ErrorKind::bad_setup, error.what(), error.code());
}

void Session::set_up() {
  {
    Query types(link());
    types.check(SQLGetTypeInfo(types.handle(), SQL_ALL_TYPES));
    require_wide_lengths(types);
  }
  isolate(vendors::Isolation::read_committed);
  link().set(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
  for (const std::string& sql : link().vendor().session) command(sql);
  link().end_transaction(true);
}

void Session::isolate(vendors::Isolation level) {
  if (isolation_ != level) link().set(SQL_ATTR_TXN_ISOLATION, static_cast<std::uintptr_t>(level));
  isolation_ = level;
}

void Session::enter(std::optional<Transaction> kind) {
  if (kind == Transaction::read_snapshot) return isolate(link().vendor().read_snapshot);
  if (kind == Transaction::write_snapshot) return isolate(link().vendor().write_snapshot);
  isolate(vendors::Isolation::read_committed);
}

void Session::leave(bool keep) { link().end_transaction(keep && writes()); }

void Session::begin(Transaction kind) {
  if (transaction_) throw Error(ErrorKind::bad_setup, "A transaction is already open.");
  transaction_ = kind;
  link().take_conflict();
  try {
    enter(kind);
  } catch (...) {
    rollback();
    throw;
  }
}

void Session::commit() {
  try {
    if (link().is_broken() || link().take_conflict()) {
      throw Error(
          ErrorKind::transient,
          fmt::format("{} rolled the transaction back after an earlier error.", link().who()));
    }
    leave(true);
    transaction_.reset();
  } catch (...) {
    rollback();
    throw;
  }
}

void Session::rollback() {
  try {
    if (!link().is_broken()) leave(false);
  } catch (const std::exception&) {
    link().mark_broken();
  }
  transaction_.reset();
}

Plan Session::plan(const std::string& sql, const Page& parameters, bool /*wants_rows*/) {
  std::vector<std::size_t> all(parameters.width());
  std::iota(all.begin(), all.end(), 0);
  Plan plan{sql, parameters.empty() ? Page() : parameters.pick(all, parameters.shared_columns())};
  // In this form Oracle's driver binds a procedure's ref cursor, and gives its rows.
  if (link().family() == Family::oracle && lower_case(trim(sql).substr(0, 5)) == "call ")
    plan.sql = fmt::format("{{{}}}", trim(sql));
  return plan;
}

void Session::command(const std::string& sql) {
  Query query(link());
  query.run(sql);
  while (query.next_result()) continue;
}

std::unique_ptr<Result> Session::start(Plan plan) {
  auto result = std::make_unique<Result>(link(), std::move(plan), writes());
  result->run(0);
  return result;
}

Page Session::ask(const std::string& sql, const Tuple& values) {
  return start({sql, parameter_row(values)})->fetch({.bytes = max_whole_result});
}

Columns Session::columns_of(const std::string& sql) {
  const Plan planned = plan(sql, {}, true);
  if (planned.layout) return *planned.layout->columns;
  Arguments nulls;
  Query query(link());
  query.prepare(planned.sql);
  // SQL Server wants parameters declared, and Microsoft's driver declares only bound ones.
  if (link().vendor().name == "sqlserver") {
    SQLSMALLINT markers = 0;
    query.check(SQLNumParams(query.handle(), &markers));
    nulls.bind(query, parameter_row(Tuple(markers)), 0);
  }
  return *planned.lay_out(query).columns;
}

Columns Session::describe(const std::string& sql) {
  const Reading reading(*this);
  return columns_of(sql);
}

std::unique_ptr<Rows> Session::stream(const std::string& sql, const Page& parameters) {
  return start(plan(sql, parameters, true));
}

std::unique_ptr<Rows> Session::rows(const std::string& sql, const Page& parameters) {
  return std::make_unique<LoneRows>(*this, sql, parameters);
}

Answers Session::query_each(const std::string& sql, const Page& parameters, std::size_t most_rows) {
  const Reading reading(*this);
  if (parameters.empty()) return {Page(columns_of(sql)), {}};
  Result result(link(), plan(sql, parameters, true), writes());
  Answers answers;
  for (std::size_t row = 0; row < parameters.size(); ++row) {
    result.run(row);
    Page& page = answers.page;
    if (page.width() == 0) page = result.new_page();
    if (most_rows > 0) {
      result.fill(page, {page.size() + std::min(most_rows, max_whole_result), max_whole_result});
    }
    require_whole(page);
    result.finish();
    answers.ends.push_back(static_cast<std::uint32_t>(page.size()));
  }
  return answers;
}

std::vector<std::int64_t> Session::count_each(const std::string& sql, const Page& parameters,
                                              std::size_t runs) {
  std::vector<std::int64_t> counts;
  if (runs == 0) return counts;
  const Reading reading(*this);
  const bool has_count =
      SqlShape::of(sql, link().vendor().dialect->grammar().syntax).has_plain_count;
  Plan planned = plan(sql, parameters, false);
  // For a statement that is run directly, FreeTDS gives the count of its trigger.
  planned.is_prepared = has_count && link().vendor().name == "sqlserver";
  Result result(link(), std::move(planned), writes());
  while (counts.size() < runs)
    result.count(counts.size(), link().counts_each_row() ? runs : counts.size() + 1, counts);
  if (!has_count) counts.assign(runs, -1);
  return counts;
}

void Session::run_each(const std::string& sql, const Page& parameters) {
  if (parameters.empty()) return;
  const Reading reading(*this);
  Result result(link(), plan(sql, parameters, false), writes());
  // Db2 takes arrays only for statements that change rows themselves.
  const bool as_arrays =
      link().takes_arrays() &&
      SqlShape::of(sql, link().vendor().dialect->grammar().syntax).has_plain_count;
  for (std::vector<std::int64_t> counts; counts.size() < parameters.size();)
    result.count(counts.size(), as_arrays ? parameters.size() : counts.size() + 1, counts);
}

Page Session::look_up(vendors::Catalogue::Topic topic, const std::string& schema,
                      const std::string& table) {
  using enum vendors::Catalogue::Topic;
  const Reading reading(*this);
  Query query(link());
  std::u16string wide_schema = utf16(schema);
  std::u16string wide_table = utf16(table);
  auto* in = schema.empty() ? nullptr : reinterpret_cast<SQLWCHAR*>(wide_schema.data());
  auto* of = table.empty() ? nullptr : reinterpret_cast<SQLWCHAR*>(wide_table.data());
  const auto call = [&, handle = query.handle()] {
    if (topic == tables)
      return SQLTablesW(handle, nullptr, 0, in, SQL_NTS, of, SQL_NTS, nullptr, 0);
    if (topic == primary_key) return SQLPrimaryKeysW(handle, nullptr, 0, in, SQL_NTS, of, SQL_NTS);
    if (topic == unique_indexes) {
      return SQLStatisticsW(handle, nullptr, 0, in, SQL_NTS, of, SQL_NTS, SQL_INDEX_UNIQUE,
                            SQL_QUICK);
    }
    return SQLForeignKeysW(handle, nullptr, 0, nullptr, 0, nullptr, 0, nullptr, 0, in, SQL_NTS, of,
                           SQL_NTS);
  };
  try {
    query.check(call());
  } catch (const Error& error) {
    if (error.code() == "IM001" || error.code() == "HYC00") return {};
    throw;
  }
  Layout layout = layout_of(query);
  // Drivers understate the sizes of these columns.
  layout.fields.at(0).room = 0;
  Page page(layout.columns);
  for (Reader reader(query, layout); reader.has_row();) reader.read(page);
  return page;
}

}  // namespace rowcall::db::odbc
