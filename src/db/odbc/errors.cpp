#include "db/mysql/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/odbc/link.hpp"
#include "db/odbc/unicode.hpp"
#include "db/postgres/errors.hpp"

// The part of Link that turns a driver's diagnostics into an Error.

namespace rowcall::db::odbc {
namespace {

struct Diagnostic {
  std::string state;
  SQLINTEGER number = 0;
  std::string text;
};

/// Classes and single codes. Whatever is not here needs a person, so it is `bad_setup`.
constexpr std::array<std::pair<std::string_view, ErrorKind>, 11> odbc_states{{
    {"08", ErrorKind::transient},     // The connection failed.
    {"40", ErrorKind::transient},     // The transaction was rolled back.
    {"57", ErrorKind::transient},     // Db2 lacks a resource, or was interrupted.
    {"HYT", ErrorKind::transient},    // A timeout.
    {"HY001", ErrorKind::transient},  // Out of memory.
    {"HY008", ErrorKind::transient},  // Cancelled by somebody else.
    {"21000", ErrorKind::bad_data},   // A subquery gave several rows.
    {"22", ErrorKind::bad_data},      // A value does not fit.
    {"23", ErrorKind::bad_data},      // A constraint is broken.
    {"44", ErrorKind::bad_data},      // A view's check option is broken.
    {"45", ErrorKind::bad_data},      // SIGNAL.
}};

std::vector<Diagnostic> diagnostics(SQLSMALLINT type, SQLHANDLE handle, bool wide) {
  constexpr SQLSMALLINT most_records = 20;
  constexpr SQLSMALLINT room = 2048;
  std::vector<Diagnostic> records;
  const auto read = [&]<typename Char, typename Unit>(auto call, auto convert, Char, Unit) {
    for (SQLSMALLINT record = 1; record <= most_records; ++record) {
      std::array<Char, SQL_SQLSTATE_SIZE + 1> state{};
      std::array<Char, room + 1> text{};
      SQLINTEGER number = 0;
      SQLSMALLINT length = 0;
      if (!SQL_SUCCEEDED(call(type, handle, record, reinterpret_cast<Unit*>(state.data()), &number,
                              reinterpret_cast<Unit*>(text.data()), room, &length))) {
        break;
      }
      records.push_back({convert(state.data()), number, convert(text.data())});
    }
  };
  if (wide) {
    read(SQLGetDiagRecW, utf8, char16_t{}, SQLWCHAR{});
  } else {
    read(SQLGetDiagRec, [](const char* text) { return std::string(text); }, char{}, SQLCHAR{});
  }
  // Warnings and printed messages may come before the error.
  std::ranges::stable_partition(records,
                                [](const Diagnostic& one) { return !one.state.starts_with("01"); });
  return records;
}

/// Less the `[vendor][driver]` before it, and PostgreSQL's details, which hold the contents of
/// rows.
std::string_view gist(std::string_view text) {
  while (text.starts_with('[') && text.find(']') != std::string_view::npos)
    text = trim(text.substr(text.find(']') + 1));
  for (const char* tail : {"\nDETAIL:", "\nCONTEXT:", ";\nError while", ";\nNo query"})
    text = text.substr(0, text.find(tail));
  return text.starts_with("ERROR: ") ? text.substr(7) : text;
}

std::string account_of(const std::vector<Diagnostic>& records, const Target& target) {
  constexpr std::size_t longest = 1000;
  std::string said;
  for (Diagnostic record : records) {
    for (const Secret& secret : target.secrets) record.text = masked(record.text, secret.reveal());
    const std::string_view text = gist(record.text);
    if (said.find(text) == std::string::npos) said.append(text).append("\n");
  }
  return said.empty() ? "The ODBC driver gave no reason." : sentence(cut(said, longest));
}

Error sorted(const Diagnostic& cause, const Target& target, const std::string& message) {
  if (target.family == Family::mysql && cause.number > 0)
    return mysql::sorted_error(cause.number, cause.state, message);
  // Until a Db2 has said which it is, the numbers that all of them share will do.
  const vendors::Vendor* vendor = target.vendor == nullptr && target.family == Family::db2
                                      ? vendors::vendor_named("db2")
                                      : target.vendor;
  if (const auto known =
          vendor != nullptr ? vendor->error_numbered(cause.number, cause.text) : std::nullopt)
    return {known->kind, message, known->is_conflict ? std::string(conflict_code) : cause.state};
  if (target.family == Family::postgresql && !cause.state.starts_with("HY"))
    return postgres::sorted_error(cause.state, message);
  const auto* match = std::ranges::find_if(
      odbc_states, [&](const auto& entry) { return cause.state.starts_with(entry.first); });
  return {match == odbc_states.end() ? ErrorKind::bad_setup : match->second, message, cause.state};
}

/// If so, the server's name may by now lead to a new primary.
bool takes_no_writes(const Diagnostic& cause, const Link& link) {
  if (link.family() == Family::postgresql) return cause.state == postgres::read_only;
  if (link.family() == Family::mysql) return mysql::says_read_only(cause.number);
  return std::ranges::count(link.vendor().read_only_errors, cause.number) > 0;
}

/// Drivers give one SQLSTATE both for a server that is down and for one that says no.
Error connect_failure(const std::vector<Diagnostic>& records, const Target& target) {
  const std::string said = account_of(records, target);
  const std::string message = fmt::format("{} cannot be reached: {}", target.who, said);
  const Diagnostic& cause = records.front();
  if (mentions_any(said, {"can't open lib"}) || cause.state == "IM002")
    return {ErrorKind::bad_setup, message + " " + install_advice(target.family), cause.state};
  if (mentions_any(said, {"authentication failed", "login failed", "access denied", "certificate",
                          "no password supplied", "does not exist", "pg_hba", "sql30082n",
                          "encryption not supported"}) &&
      !mentions_any(said, {"unavailable or does not exist"})) {
    return {ErrorKind::bad_setup, message, cause.state};
  }
  return sorted(cause, target, message);
}

}  // namespace

Error Link::failure(SQLSMALLINT type, SQLHANDLE failed) {
  if (lifeline_->is_cut()) {
    broken_ = true;
    return {ErrorKind::cancelled, fmt::format("{} was given up.", who())};
  }
  std::vector<Diagnostic> records = diagnostics(type, failed, connected_ && is_wide());
  if (records.empty()) records.push_back({.state = "HY000"});
  if (!connected_) return connect_failure(records, target_);

  const Diagnostic& cause = records.front();
  Error error = answered(who(), sorted(cause, target_, account_of(records, target_)), cause.state);
  conflicted_ = conflicted_ || error.code() == conflict_code;
  broken_ = broken_ || (target_.vendor != nullptr && takes_no_writes(cause, *this));
  SQLUINTEGER dead = SQL_CD_FALSE;
  SQLGetConnectAttr(handle(), SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
  if (dead != SQL_CD_TRUE && !cause.state.starts_with("08")) return error;
  broken_ = true;
  // A server that still answers gives this for a database that the login may not use.
  if (dead != SQL_CD_TRUE && cause.state == "08004") return error;
  return {ErrorKind::transient, error.what(), error.code()};
}

}  // namespace rowcall::db::odbc
