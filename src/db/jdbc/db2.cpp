#include <algorithm>

#include "core/text.hpp"
#include "db/jdbc/properties.hpp"
#include "db/jdbc/urls.hpp"

namespace rowcall::db::jdbc {
namespace {

/// The first is the default schema, so a list without one starts with a comma.
std::string library_list(std::string_view schema, std::string listed, bool system_naming) {
  std::ranges::replace(listed, ' ', ',');
  std::vector<std::string> names{std::string(schema)};
  if (listed.empty()) listed = "*LIBL";
  for (const std::string_view name : split(listed, ",")) {
    if (name.empty()) continue;
    if (equal_ignoring_case(name, "*LIBL")) {
      names.emplace_back("*USRLIBL");
    } else if (names == std::vector<std::string>{""} && !system_naming &&
               !listed.starts_with(',')) {
      names.front() = name;
    } else {
      names.emplace_back(name);
    }
  }
  return join(names, ",");
}

}  // namespace

odbc::ConnectionString db2_keys(std::string_view rest) {
  if (!take_prefix(rest, "//")) refuse("The URL must have the form jdbc:db2://host:port/database.");
  const Address address = Address::parse(take_before(rest, "/"));
  take_prefix(rest, "/");
  odbc::ConnectionString keys;
  keys.set("Database", checked(take_before(rest, ":;"), "_@#$.-", "database"));
  keys.set("Hostname", address.host);
  keys.set("Port", address.port.empty() ? "446" : address.port);
  keys.set("Protocol", "TCPIP");

  take_prefix(rest, ":");
  Properties properties(rest, Properties::Style::list);
  properties.carry("user", keys, "UID");
  properties.carry("password", keys, "PWD");
  properties.carry("currentSchema", keys, "CurrentSchema");
  properties.carry("currentSQLID", keys, "CurrentSQLID");
  properties.carry("currentFunctionPath", keys, "CurrentFunctionPath");
  if (properties.take_flag("sslConnection") == true) {
    keys.set("Security", "SSL");
    properties.carry("sslCertLocation", keys, "SSLServerCertificate");
    const std::string names =
        properties.take_choice("sslClientHostnameValidation", {"basic", "off"});
    if (!names.empty()) keys.set("SSLClientHostnameValidation", names);
  }
  // A password in the clear, an encrypted login, Kerberos, and encrypted data.
  const std::string mechanism = properties.take_choice("securityMechanism", {"3", "9", "11", "13"});
  const bool aes = properties.take_choice("encryptionAlgorithm", {"1", "2"}) == "2";
  if (mechanism == "9") keys.set("Authentication", aes ? "SERVER_ENCRYPT_AES" : "SERVER_ENCRYPT");
  if (mechanism == "11") keys.set("Authentication", "KERBEROS");
  if (mechanism == "13") keys.set("Authentication", "DATA_ENCRYPT");
  properties.finish(as_odbc);
  return keys;
}

odbc::ConnectionString as400_keys(std::string_view rest) {
  take_prefix(rest, "//");
  const Address address = Address::parse(take_before(rest, "/;"));
  const std::string_view schema = take_prefix(rest, "/") ? take_before(rest, ";") : "";
  odbc::ConnectionString keys;
  keys.set("System", address.host);

  Properties properties(rest, Properties::Style::list);
  if (!address.port.empty() || properties.take("portNumber").value_or("0") != "0")
    refuse("The URL's port cannot be carried over: IBM i's ODBC driver finds the port by itself.");
  properties.carry("user", keys, "UID");
  properties.carry("password", keys, "PWD");
  properties.carry("database name", keys, "Database");
  const bool system_naming = properties.take_choice("naming", {"sql", "system"}) == "system";
  keys.set("NAM", system_naming ? "1" : "0");
  keys.set("DBQ", library_list(schema, properties.take("libraries").value_or(""), system_naming));
  if (properties.take_flag("translate binary") == true) keys.set("TRANSLATE", "1");
  if (properties.take_flag("secure") == true) {
    refuse(
        "The URL's secure=true cannot be carried over, since not every Linux version of IBM i's "
        "ODBC driver has TLS. If yours has, write an odbc: URL with SSL=1; if not, use a tunnel.");
  }
  properties.finish(as_odbc);
  return keys;
}

}  // namespace rowcall::db::jdbc
