#include "db/odbc/driver.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "db/adapter.hpp"
#include "db/odbc/guard.hpp"
#include "db/odbc/late_dialect.hpp"

namespace rowcall::db {
namespace {

constexpr std::string_view odbc_prefix = "odbc:";

class OdbcConnector final : public Connector {
 public:
  OdbcConnector(odbc::Target target, const vendors::Vendor& likely)
      : target_(std::move(target)), late_(*likely.dialect) {}

  const Dialect& dialect() const override {
    return target_.vendor == nullptr ? late_ : *target_.vendor->dialect;
  }

  std::unique_ptr<Connection> connect(const Deadline& deadline) override {
    odbc::Guarded guarded = odbc::connect(target_, deadline);
    late_.settle(*guarded.vendor->dialect);
    return std::move(guarded.connection);
  }

 private:
  odbc::Target target_;
  odbc::LateDialect late_;
};

void add_login(odbc::ConnectionString& keys, const Settings& settings) {
  if (settings.has("user")) {
    for (const char* alias : {"User", "Username", "User ID", "UserID"}) keys.erase(alias);
    keys.set("UID", settings["user"].text);
  }
  if (settings.has("password")) {
    keys.erase("Password");
    keys.set("PWD", settings["password"].text);
  }
}

/// The file is named as in a `sqlite:` URL, and a lock is waited for no longer.
void place_sqlite(odbc::ConnectionString& keys, const Settings& settings,
                  const std::filesystem::path& folder) {
  if (keys.has("Database"))
    keys.set("Database", std::filesystem::absolute(folder / keys.get("Database")).string());
  keys.set("Timeout",
           std::to_string(settings["timeout"].duration() / std::chrono::milliseconds(1)));
}

}  // namespace

std::string odbc_driver_name(odbc::Family family, const Settings& settings,
                             const std::filesystem::path& folder) {
  if (settings.has("driver")) {
    const std::string& name = settings["driver"].text;
    const bool is_path = name.find('/') != std::string::npos;
    return is_path ? std::filesystem::absolute(folder / name).string() : name;
  }
  std::string name = odbc::installed_driver(family);
  if (!name.empty()) return name;
  throw UsageError("No ODBC driver for this database is installed. " +
                   odbc::install_advice(family));
}

std::unique_ptr<Connector> odbc_connector(odbc::ConnectionString keys,
                                          std::optional<odbc::Family> family,
                                          const Settings& settings,
                                          const std::filesystem::path& folder) {
  odbc::Target target{.who = subject(settings.name), .timeout = settings["timeout"].duration()};
  try {
    keys.refuse_stray_secrets();
    if (family || settings.has("driver")) {
      keys.erase("DSN");
      keys.set("Driver", odbc_driver_name(family.value_or(odbc::Family::other), settings, folder));
    }
    if (!keys.has("Driver") && !keys.has("DSN"))
      throw UsageError("The connection string must have a Driver or a DSN.");
    target.family = family.value_or(odbc::family_of(keys));
    if (target.family == odbc::Family::sqlite) place_sqlite(keys, settings, folder);
    add_login(keys, settings);
    target.connection_text = Secret(odbc::connection_text(keys, target.family));
  } catch (const UsageError& error) {
    settings["url"].fail(error.what());
  }
  for (std::string& secret : keys.secrets()) target.secrets.emplace_back(std::move(secret));
  target.vendor = settings.has("dialect") ? vendors::vendor_named(settings["dialect"].text)
                                          : odbc::vendor_of(target.family);
  const char* likely = target.family == odbc::Family::db2 ? "db2" : "standard";
  return std::make_unique<OdbcConnector>(std::move(target), *vendors::vendor_named(likely));
}

Driver odbc_driver() {
  // Without these, Oracle's and IBM's drivers turn characters outside the locale into `?`. They are
  // set now because no other thread runs yet.
  setenv("NLS_LANG", "AMERICAN_AMERICA.AL32UTF8", 0);
  setenv("DB2CODEPAGE", "1208", 0);
  // Oracle's driver gives zoned timestamps in this zone, which is the machine's unless it is set.
  setenv("ORA_SDTZ", "UTC", 1);
  return {{std::string(odbc_prefix)},
          [](const Settings& settings, const std::filesystem::path& folder) {
            const Settings& url = settings["url"];
            odbc::ConnectionString keys;
            try {
              keys = odbc::ConnectionString::parse(url.text.substr(odbc_prefix.size()));
            } catch (const UsageError& error) {
              url.fail(error.what());
            }
            return odbc_connector(std::move(keys), std::nullopt, settings, folder);
          }};
}

}  // namespace rowcall::db
