// The URLs of databases. They are translated, and never given to a driver.

#include "db/jdbc/urls.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <nlohmann/json.hpp>

#include <array>

#include "db/database.hpp"
#include "db/entry/confinement.hpp"
#include "db/entry/setting.hpp"
#include "db/jdbc/properties.hpp"
#include "db/mysql/target.hpp"
#include "db/postgres/url.hpp"
#include "engine/settings/secrets.hpp"
#include "fuzz/target.hpp"

namespace rowcall::fuzz {
namespace {

Settings database_entry(const std::string& url) {
  return {.children = {{.name = "url", .given = true, .text = url},
                       {.name = "password"},
                       {.name = "timeout", .text = "30s"}}};
}

std::string password_in(const db::odbc::ConnectionString& keys) {
  keys.refuse_stray_secrets();
  const std::string text = keys.text(db::odbc::Escaping::braces);
  require_taken("a connection string is read back", [&] {
    const auto again = db::odbc::ConnectionString::parse(text);
    require(again.entries().size() == keys.entries().size(), "no value adds a key");
    for (const auto& entry : keys.entries())
      require_equal(again.get(entry.key), entry.value, "values are kept");
  });
  return keys.get("PWD");
}

/// libpq parses only the text. It ends a login at the first `@`, even beyond a `?`, and lets
/// `ssl=true` override a stricter mode.
void require_as_libpq(const std::string& url, db::postgres::Parameters ours) {
  if (url.find('@', std::min(url.find('@'), url.find('?')) + 1) != url.npos ||
      url.find("ssl=") != url.npos || url.find_first_of(" []") != url.npos) {
    return;
  }
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> theirs(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  for (const auto* option = theirs.get(); theirs && option->keyword != nullptr; ++option)
    require_equal(ours[option->keyword], option->val == nullptr ? "" : option->val, "libpq agrees");
}

/// Reads a URL of any form, and gives its password.
std::string password_in(const std::string& url) {
  namespace jdbc = db::jdbc;
  std::string_view rest = url;
  const auto is = [&](std::string_view prefix) { return jdbc::take_prefix(rest, prefix); };
  if (url.starts_with("postgresql://")) {
    db::postgres::Parameters parameters = db::postgres::parse_url(url);
    require_as_libpq(url, parameters);
    return parameters["password"];
  }
  if (url.starts_with("mysql://"))
    return db::mysql::target_of(database_entry(url), "/").password.reveal();
  if (is("odbc:")) return password_in(db::odbc::ConnectionString::parse(rest));
  if (is("jdbc:postgresql:")) return password_in(jdbc::postgresql_url(rest));
  if (is("jdbc:mysql:")) return password_in(jdbc::mysql_url(rest));
  if (is("jdbc:mariadb:")) return password_in(jdbc::mariadb_url(rest));
  if (is("jdbc:oracle:")) return password_in(jdbc::oracle_keys(rest));
  if (is("jdbc:db2:")) return password_in(jdbc::db2_keys(rest));
  if (is("jdbc:as400:")) return password_in(jdbc::as400_keys(rest));
  if (is("jdbc:sqlserver:"))
    return password_in(jdbc::sqlserver_keys(rest, jdbc::TdsDriver::microsoft));
  if (is("jdbc:jtds:sqlserver:"))
    return password_in(jdbc::jtds_keys(rest, jdbc::TdsDriver::freetds));
  if (is("jdbc:sqlite:")) jdbc::sqlite_url(rest);
  return {};
}

void run_url(Input input) { password_in(std::string(input.rest())); }

void run_confined_url(Input input) {
  Settings database = database_entry(std::string(input.rest()));
  db::confine(database, {.admit_file = [](const std::string&) { throw UsageError("No file."); }});
  const std::string& url = database["url"].text;
  if (!url.starts_with("postgres")) return;
  db::postgres::Parameters parameters = db::postgres::parse_url(url);
  require(parameters["gssencmode"] == "disable" && parameters["sslkey"] == "/dev/null/none" &&
              !parameters.contains("passfile") && !parameters.contains("service") &&
              !parameters["host"].empty() && !parameters["host"].starts_with('/') &&
              (database.has("password") || parameters.contains("password")),
          "a confined URL borrows nothing of the server's");
}

/// A password that is pasted in with no escapes may be misread, but is never shown.
void run_url_password(Input input) {
  constexpr std::array<std::string_view, 14> forms{"postgresql://u:{}@h/d",
                                                   "postgresql://h/d?password={}&user=u",
                                                   "mysql://u:{}@h:3306/d?sslmode=require",
                                                   "mysql://h/d?password={}",
                                                   "odbc:DSN=d;PWD={};UID=u",
                                                   "odbc:DSN=d;PWD={{{}}}",
                                                   "jdbc:postgresql://h/d?password={}&ssl=true",
                                                   "jdbc:mysql://u:{}@h/d",
                                                   "jdbc:oracle:thin:u/{}@h:1521/s",
                                                   "jdbc:oracle:thin:@h:1521/s?password={}",
                                                   "jdbc:sqlserver://h;password={};user=u",
                                                   "jdbc:jtds:sqlserver://h/d;password={}",
                                                   "jdbc:db2://h:50000/d:password={};",
                                                   "jdbc:as400://h;password={}"};
  const std::string_view form = forms.at(input.choice(forms.size()));
  const std::string password = as_password(input.rest());
  const std::string url = fmt::format(fmt::runtime(form), password);
  std::string found;
  discreetly([&] { found = password_in(url); });
  if (found != password) return;
  nlohmann::ordered_json entry{{"url", url}};
  engine::mask_secrets(entry, db::database_setting(), false);
  require_no_telltale(entry["url"].get<std::string>());
}

}  // namespace

std::vector<Target> url_targets() {
  const std::vector<std::string_view> urls{
      "postgresql://u:p%40@h:5432,g:5433/d?sslmode=verify-full&options=-c%20a",
      "postgresql://u@[::1]:5432/d?ssl=true&sslrootcert=system",
      "mysql://u:p@h:3306/d?time_zone=utc&zero_dates=null&sslmode=prefer",
      "jdbc:postgresql://h/d?user=u&ssl&currentSchema=a+b&targetServerType=primary",
      "jdbc:mariadb://h/d?user=u&useSSL=true&sslMode=trust&zeroDateTimeBehavior=convertToNull",
      "odbc:Server=h; UID=u;PWD={a}}b};;Authentication=server",
      "jdbc:oracle:thin:\"u\"/p@tcps://h,g:2484/s:pooled/i?ssl_server_cert_dn=\"a,b\"",
      "jdbc:oracle:oci:u/p@(DESCRIPTION= (ADDRESS=(HOST=\"h\")))?user=u",
      "jdbc:oracle:thin:u/p@h:1521:sid",
      "jdbc:sqlserver://h\\i:1433;databaseName=d;password={a}}b};encrypt=strict",
      "jdbc:jtds:sqlserver://h:1433/d;instance=i;ssl=require;password=p",
      "jdbc:db2://h:50000/d:password=p;sslConnection=true;securityMechanism=9;",
      "jdbc:as400://h/s;naming=system;libraries=a *LIBL,b;password=p",
      "jdbc:sqlite:file:a.db?foreign_keys=on"};
  return {{"url", run_url, urls},
          {"confined_url", run_confined_url, urls},
          {"url_password",
           run_url_password,
           {"0a@~",
            "1a",
            "2#~",
            "3a&~=~",
            "4a=~",
            {"4;~=\0", 5},
            "5;~",
            "6$",
            "7:",
            "8/~",
            "8://",
            "9?",
            ":{",
            ";@",
            "<;~=",
            "= "}}};
}

}  // namespace rowcall::fuzz
