#include "db/entry/confinement.hpp"

#include <fmt/core.h>
#include <odbcinst.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/error.hpp"
#include "core/settings_edit.hpp"
#include "core/text.hpp"
#include "db/jdbc/properties.hpp"
#include "db/jdbc/translation.hpp"
#include "db/odbc/kind.hpp"
#include "db/postgres/url.hpp"

namespace rowcall::db {
namespace {

constexpr std::string_view harmless_parameters =
    "host port dbname user password sslmode sslpassword sslsni ssl_min_protocol_version "
    "channel_binding connect_timeout application_name options target_session_attrs keepalives "
    "keepalives_idle keepalives_interval keepalives_count tcp_user_timeout";
constexpr std::string_view file_parameters = "sslrootcert sslcert sslkey sslcrl";
constexpr std::string_view harmless_odbc_keys =
    "driver server host hostname system port protocol database dbq uid user pwd password encrypt "
    "encryption trustservercertificate hostnameincertificate tds_version app wsid "
    "applicationintent multisubnetfailover failover_partner security ssl sslmode "
    "sslclienthostnamevalidation currentschema currentsqlid currentfunctionpath nam translate "
    "schema authentication";
constexpr std::string_view logins_by_password =
    "sqlpassword activedirectorypassword activedirectoryserviceprincipal server server_encrypt "
    "server_encrypt_aes data_encrypt";

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, " "), lower_case(word)) > 0;
}

[[noreturn]] void only_in_the_file(std::string_view what) {
  throw UsageError(fmt::format("{} is allowed only in the configuration file.", what));
}

/// A name that is left out comes from the environment, and so may be any.
bool may_be_login_of(const std::string& state, std::string_view user, std::string_view dbname) {
  if (state.find("://") == std::string::npos) return false;
  postgres::Parameters own = postgres::parse_url(state);
  const auto may_be = [&](const char* name, std::string_view value) {
    // The server cuts a longer name short.
    constexpr std::size_t longest_name = 63;
    return own[name].empty() || value.empty() || own[name] == value.substr(0, longest_name);
  };
  return may_be("user", user) && may_be("dbname", dbname);
}

/// Gives the user.
std::string confine_parameters(const Settings& database, postgres::Parameters& parameters,
                               const Confinement& confinement) {
  for (const auto& [name, value] : parameters) {
    if (is_among(name, file_parameters)) {
      if (name != "sslrootcert" || value != "system") confinement.admit_file(value);
    } else if (!is_among(name, harmless_parameters)) {
      only_in_the_file(fmt::format("The parameter '{}'", name));
    }
  }
  for (const std::string_view host : split(parameters["host"], ",")) {
    if (host.empty() || host.starts_with('/') || host.starts_with('@'))
      only_in_the_file("A local socket in place of a host");
  }
  std::string user = database.has("user") ? database["user"].text : parameters["user"];
  if (user.empty()) throw UsageError("A user must be given.");
  return user;
}

void confine_postgres(Settings& database, std::string url, const Confinement& confinement) {
  postgres::Parameters parameters = postgres::parse_url(url);
  const std::string user = confine_parameters(database, parameters, confinement);
  // libpq would load what stands before the colon as an OpenSSL engine.
  if (const auto key = parameters.find("sslkey");
      key != parameters.end() && key->second.find(':') != std::string::npos) {
    only_in_the_file("An sslkey with a colon");
  }
  if (parameters["dbname"].empty()) throw UsageError("The URL must name a database.");
  if (may_be_login_of(confinement.state, user, parameters["dbname"]))
    only_in_the_file("The login and database of rowcall's own state");

  // For an empty password or certificate, libpq would send this server's own.
  Settings& password = field_of(database, "password");
  if ((password.given ? password.text : parameters["password"]).empty())
    password = {.name = "password", .given = true, .text = "none"};
  if (!url.ends_with('?') && !url.ends_with('&')) url += url.find('?') == url.npos ? '?' : '&';
  url += "gssencmode=disable";
  if (!parameters.contains("sslcert")) url += "&sslcert=/dev/null/none";
  if (!parameters.contains("sslkey")) url += "&sslkey=/dev/null/none";
  field_of(database, "url").text = url;
}

void confine_mysql(const Settings& database, std::string_view url, const Confinement& confinement) {
  std::string shared(jdbc::take_before(url, "?"));
  char separator = '?';
  for (const std::string_view pair : split(url.substr(url.empty() ? 0 : 1), "&")) {
    if (pair.empty() || pair.starts_with("time_zone=") || pair.starts_with("zero_dates=")) continue;
    shared += std::exchange(separator, '&') + std::string(pair);
  }
  postgres::Parameters parameters = postgres::parse_url(shared);
  confine_parameters(database, parameters, confinement);
}

void confine_driver(const std::string& driver) {
  std::array<char, 8> library{};
  // The driver manager would take any other name for a library's.
  if (SQLGetPrivateProfileString(driver.c_str(), "Driver", "", library.data(), library.size(),
                                 "odbcinst.ini") <= 0) {
    only_in_the_file("A driver that odbcinst.ini does not list");
  }
  using enum odbc::Family;
  const odbc::Family family = odbc::family_of_driver(driver);
  if (family == postgresql || family == mysql || family == sqlite)
    only_in_the_file("ODBC in place of a postgresql://, mysql:// or sqlite: URL");
}

void confine_odbc(const Settings& database, const odbc::ConnectionString& keys) {
  for (const auto& [key, value, braced, number] : keys.entries()) {
    if (!is_among(key, harmless_odbc_keys)) {
      only_in_the_file(keys.secrets().empty() ? fmt::format("The ODBC key '{}'", key)
                                              : "One of the URL's ODBC keys");
    }
    // A driver that knows no braces would take the rest for further keys.
    if (braced && value.find(';') != std::string::npos) {
      throw UsageError(
          "No value in the URL may hold a semicolon. Put such a password under `password:`.");
    }
    if (equal_ignoring_case(key, "Driver")) confine_driver(value);
    if (equal_ignoring_case(key, "Authentication") && !is_among(value, logins_by_password))
      only_in_the_file("A login without a password");
    // An Oracle descriptor can name files and programs.
    if (equal_ignoring_case(key, "DBQ") && value.find_first_of("=:") != std::string::npos &&
        mentions_any(value, {"wallet", "ifile", "program", "beq", "ipc", "tns_admin", "token",
                             "config", "location", "kerberos"})) {
      only_in_the_file("A descriptor that names a file or a program");
    }
  }
  if (database.has("driver")) confine_driver(database["driver"].text);
  if ((database.has("password") ? database["password"].text
                                : keys.get("PWD") + keys.get("Password"))
          .empty()) {
    only_in_the_file("A login without a password");
  }
}

std::optional<odbc::ConnectionString> odbc_keys_of(std::string_view url) {
  if (jdbc::take_prefix(url, "odbc:")) return odbc::ConnectionString::parse(url);
  // Microsoft's driver takes all that FreeTDS does.
  const auto form = jdbc::odbc_form(url, [] { return jdbc::TdsDriver::microsoft; });
  return form ? std::optional(form->keys) : std::nullopt;
}

std::string own_url(const Settings& database) {
  const std::string_view url = trim(database["url"].text);
  const auto form = jdbc::native_form(url);
  return form ? form->url : std::string(url);
}

bool is_postgres_url(std::string_view url) {
  return url.starts_with("postgresql://") || url.starts_with("postgres://");
}

void confine_url(Settings& database, const Confinement& confinement) {
  const std::string url = own_url(database);
  field_of(database, "url").text = url;
  if (std::string_view path = url; jdbc::take_prefix(path, "sqlite:")) {
    jdbc::take_prefix(path, "//");
    confinement.admit_file(std::string(path));
  } else if (is_postgres_url(url)) {
    confine_postgres(database, url, confinement);
  } else if (url.starts_with("mysql://") || url.starts_with("mariadb://")) {
    confine_mysql(database, url, confinement);
  } else if (const auto keys = odbc_keys_of(url)) {
    confine_odbc(database, *keys);
  } else {
    throw UsageError(
        "The URL must start with postgresql://, mysql://, sqlite:, odbc:, or jdbc: and one of "
        "oracle, sqlserver, db2, as400, postgresql, mysql, mariadb or sqlite.");
  }
}

}  // namespace

void confine(Settings& database, const Confinement& confinement) {
  try {
    confine_url(database, confinement);
  } catch (const UsageError& error) {
    database["url"].fail(error.what());
  }
}

bool has_login_of_state(const Settings& database, const std::string& state) {
  const auto user_or = [&](const std::string& in_url) {
    return database.has("user") ? database["user"].text : in_url;
  };
  std::string_view url = trim(database["url"].text);
  if (jdbc::take_prefix(url, "odbc:")) {
    const auto keys = odbc::ConnectionString::parse(url);
    const std::string user = user_or(keys.get("UID") + keys.get("Username"));
    // Without a user it is most likely a DSN of some other kind of database.
    return !user.empty() && may_be_login_of(state, user, keys.get("Database"));
  }
  const std::string native = own_url(database);
  if (!is_postgres_url(native)) return false;
  postgres::Parameters parameters = postgres::parse_url(native);
  return may_be_login_of(state, user_or(parameters["user"]), parameters["dbname"]);
}

}  // namespace rowcall::db
