#include "db/odbc/kind.hpp"

#include <odbcinst.h>
#include <sqlext.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/text.hpp"
#include "db/mysql/dialect.hpp"
#include "db/postgres/dialect.hpp"
#include "db/sqlite/dialect.hpp"

namespace rowcall::db::odbc {
namespace {

std::string profile_value(const std::string& section, const char* key, const char* file) {
  std::array<char, 4096> value{};
  SQLGetPrivateProfileString(section.c_str(), key, "", value.data(), value.size(), file);
  return value.data();
}

/// A driver's name, and the library that is registered under it.
std::string with_library(const std::string& driver) {
  return driver + " " + profile_value(driver, "Driver", "odbcinst.ini");
}

std::string driver_named_by(const ConnectionString& keys) {
  if (keys.has("Driver")) return keys.get("Driver");
  return profile_value(keys.get("DSN"), "Driver", "odbc.ini");
}

std::vector<std::string> registered_drivers() {
  std::vector<std::string> names;
  SQLHENV environment = nullptr;
  if (!SQL_SUCCEEDED(SQLAllocEnv(&environment))) return names;
  std::array<SQLCHAR, 1024> name{};
  while (SQL_SUCCEEDED(SQLDrivers(environment, names.empty() ? SQL_FETCH_FIRST : SQL_FETCH_NEXT,
                                  name.data(), name.size(), nullptr, nullptr, 0, nullptr))) {
    names.emplace_back(reinterpret_cast<const char*>(name.data()));
  }
  SQLFreeEnv(environment);
  return names;
}

using Keys = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void impose(ConnectionString& keys, Keys imposed) {
  for (const auto& [key, value] : imposed) keys.set(key, value);
}

/// An UPDATE is to count the rows that it matches, whether or not their values change.
std::string mysql_options(const ConnectionString& keys) {
  constexpr std::uint32_t found_rows = 2;
  constexpr std::uint32_t auto_reconnect = 1U << 22U;
  const std::uint32_t given = parse_number<std::uint32_t>(keys.get("OPTION")).value_or(0);
  return std::to_string((given | found_rows) & ~auto_reconnect);
}

}  // namespace

bool is_freetds(std::string_view driver) {
  return mentions_any(with_library(std::string(driver)), {"freetds", "tdsodbc"});
}

Family family_of_driver(std::string_view driver) {
  // The folders of a path may be named anything.
  std::string names;
  const std::string both = with_library(std::string(driver));
  for (const std::string_view word : split(both, " "))
    names.append(word.substr(word.rfind('/') + 1)).append(" ");
  if (mentions_any(names, {"psqlodbc"})) return Family::postgresql;
  if (mentions_any(names, {"maodbc", "myodbc", "mariadb", "mysql"})) return Family::mysql;
  if (mentions_any(names, {"sqlite"})) return Family::sqlite;
  if (mentions_any(names, {"sqora", "oracle"})) return Family::oracle;
  if (mentions_any(names, {"msodbcsql", "sql server", "freetds", "tdsodbc"}))
    return Family::sqlserver;
  if (mentions_any(names, {"cwbodbc", "i access", "iseries"})) return Family::db2_i;
  return mentions_any(names, {"db2"}) ? Family::db2 : Family::other;
}

Family family_of(const ConnectionString& keys) { return family_of_driver(driver_named_by(keys)); }

const vendors::Vendor* vendor_of(Family family) {
  const auto with = [](std::string_view name, const Dialect& native) {
    vendors::Vendor vendor = *vendors::vendor_named(name);
    vendor.dialect = &native;
    return vendor;
  };
  static const postgres::PostgresDialect postgres_dialect;
  static const std::array natives{with("postgresql", postgres_dialect),
                                  with("mysql", mysql::dialect()),
                                  with("sqlite", sqlite::dialect())};
  switch (family) {
    case Family::postgresql:
    case Family::mysql:
    case Family::sqlite:
      return &natives.at(static_cast<std::size_t>(family));
    case Family::oracle:
      return vendors::vendor_named("oracle");
    case Family::sqlserver:
      return vendors::vendor_named("sqlserver");
    case Family::db2_i:
      return vendors::vendor_named("db2-i");
    default:
      return nullptr;
  }
}

std::string installed_driver(Family family) {
  std::vector<std::string> names = registered_drivers();
  std::erase_if(names, [&](const std::string& name) { return family_of_driver(name) != family; });
  // A name holds its version, so the last is the newest.
  const auto best = std::ranges::max_element(
      names, {}, [](const std::string& name) { return std::pair(!is_freetds(name), name); });
  return best == names.end() ? "" : *best;
}

std::string install_advice(Family family) {
  const auto package = [family]() -> std::string {
    switch (family) {
      case Family::postgresql:
        return "the package odbc-postgresql";
      case Family::mysql:
        return "the package odbc-mariadb";
      case Family::sqlite:
        return "the package libsqliteodbc";
      case Family::oracle:
        return "Oracle Instant Client's Basic and ODBC packages";
      case Family::sqlserver:
        return "Microsoft's package msodbcsql18, or FreeTDS (the package tdsodbc)";
      case Family::db2:
        return "the IBM Data Server Driver for ODBC and CLI, whose library is libdb2o.so";
      case Family::db2_i:
        return "IBM's package ibm-iaccess";
      default:
        return "the database's ODBC driver";
    }
  };
  return "Install " + package() +
         ". `odbcinst -q -d` should then list it; if not, set `driver` to its library's path.";
}

std::string connection_text(ConnectionString keys, Family family) {
  switch (family) {
    case Family::postgresql:
      // Text passes unconverted, a failed transaction stays failed, and no size is guessed.
      keys.set("ConnSettings", "SET client_encoding TO 'UTF8';" + keys.get("ConnSettings"));
      impose(keys, {{"Protocol", "7.4-0"},
                    {"UseDeclareFetch", "0"},
                    {"UseServerSidePrepare", "1"},
                    {"UnknownSizes", "1"},
                    {"BoolsAsChar", "0"},
                    {"TrueIsMinus1", "0"},
                    {"LFConversion", "0"},
                    {"UpdatableCursors", "0"},
                    {"CommLog", "0"}});
      return keys.text(Escaping::braces);
    case Family::mysql:
      keys.set("OPTION", mysql_options(keys));
      impose(keys, {{"CHARSET", "utf8mb4"}, {"AUTO_RECONNECT", "0"}, {"NO_CACHE", "1"}});
      return keys.text(Escaping::plain_braces);
    case Family::sqlite:
      impose(keys, {{"NoCreat", "1"}, {"BigInt", "1"}, {"SyncPragma", "EXTRA"}});
      return keys.text(Escaping::none);
    case Family::oracle:
      impose(keys, {{"FEN", "F"}, {"RST", "T"}, {"NUM", "US"}});
      // A DSN may have it bind numbers as floats and timestamps as dates, or renumber errors.
      impose(keys, {{"BNF", "F"}, {"BTD", "F"}, {"STE", "F"}});
      return keys.text(Escaping::none);
    case Family::sqlserver:
      if (is_freetds(driver_named_by(keys))) {
        keys.set("ClientCharset", "UTF-8");
        return keys.text(Escaping::plain_braces);
      }
      keys.set("ConnectRetryCount", "0");
      return keys.text(Escaping::braces);
    case Family::db2:
      return keys.text(Escaping::none);
    case Family::db2_i:
      impose(keys, {{"CMT", "1"}, {"CCSID", "1208"}, {"DFT", "5"}, {"QUERYTIMEOUT", "0"}});
      return keys.text(Escaping::none);
    default:
      return keys.text(Escaping::braces);
  }
}

}  // namespace rowcall::db::odbc
