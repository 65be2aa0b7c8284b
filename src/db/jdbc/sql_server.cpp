#include "db/jdbc/properties.hpp"
#include "db/jdbc/urls.hpp"

namespace rowcall::db::jdbc {
namespace {

struct TdsServer {
  Address address;
  std::string instance;
  /// `yes`, `no` or `strict`.
  std::string encrypt = "yes";
  /// Whether the certificate must be checked; empty if the URL does not say.
  std::optional<bool> verify;
};

/// A port wins over an instance, as in JDBC.
void set_server(const TdsServer& server, TdsDriver driver, odbc::ConnectionString& keys) {
  const bool by_instance = server.address.port.empty() && !server.instance.empty();
  const std::string port = server.address.port.empty() ? "1433" : server.address.port;
  const std::string host = server.address.host +
                           (by_instance ? "\\" + checked(server.instance, "_$#-", "instance") : "");
  if (driver == TdsDriver::microsoft) {
    keys.set("Server", "tcp:" + host + (by_instance ? "" : "," + port));
    keys.set("Encrypt", server.encrypt);
    keys.set("TrustServerCertificate", server.verify == false ? "yes" : "no");
    return;
  }
  if (server.encrypt == "strict" || (server.encrypt == "yes" && server.verify == true)) {
    refuse(
        "The URL asks for the server's certificate to be checked, which FreeTDS does only with "
        "a `ca file` in freetds.conf. Install Microsoft's package msodbcsql18, or name that "
        "entry in an odbc: URL, or add trustServerCertificate=true to do without the check.");
  }
  keys.set("Server", host);
  if (!by_instance) keys.set("Port", port);
  // Older versions lack the newer types of date and time.
  keys.set("TDS_Version", "7.4");
  keys.set("Encryption", server.encrypt == "yes" ? "require" : "request");
}

void carry_microsoft_security(Properties& properties, odbc::ConnectionString& keys) {
  properties.carry("hostNameInCertificate", keys, "HostnameInCertificate");
  properties.carry("serverCertificate", keys, "ServerCertificate");
  properties.carry("serverSpn", keys, "ServerSPN");
  const std::string method = properties.take_choice(
      "authentication", {"notspecified", "sqlpassword", "activedirectorypassword",
                         "activedirectoryserviceprincipal"});
  if (!method.empty() && method != "notspecified") keys.set("Authentication", method);
  if (properties.take_flag("integratedSecurity") == true) keys.set("Trusted_Connection", "yes");
  properties.take_choice("authenticationScheme", {"javakerberos", "nativeauthentication"});
}

Properties tds_properties(std::string_view rest, Properties::Style style,
                          odbc::ConnectionString& keys) {
  Properties properties(rest, style);
  keys.set("APP", "rowcall");
  for (const auto& [name, key] :
       {std::pair("database", "Database"), std::pair("databaseName", "Database"),
        std::pair("user", "UID"), std::pair("userName", "UID"), std::pair("uid", "UID"),
        std::pair("app", "APP"), std::pair("password", "PWD"), std::pair("applicationName", "APP"),
        std::pair("appName", "APP")}) {
    properties.carry(name, keys, key);
  }
  return properties;
}

}  // namespace

odbc::ConnectionString sqlserver_keys(std::string_view rest, TdsDriver driver) {
  if (!take_prefix(rest, "//")) refuse("The URL must start with jdbc:sqlserver://.");
  std::string_view place = take_before(rest, ";");
  odbc::ConnectionString keys;
  Properties properties = tds_properties(rest, Properties::Style::braced, keys);

  TdsServer server;
  const std::string_view host = take_before(place, "\\");
  if (!host.empty()) server.address = Address::parse(host);
  if (take_prefix(place, "\\")) server.instance = take_before(place, ":");
  if (take_prefix(place, ":")) server.address.port = checked_port(place);
  for (const char* name : {"server", "serverName"}) {
    if (const auto given = properties.take(name))
      server.address.host = checked(*given, "._-:%", "host");
  }
  if (server.address.host.empty()) server.address.host = "localhost";
  if (const auto name = properties.take("instanceName")) server.instance = *name;
  for (const char* name : {"port", "portNumber"}) {
    if (const auto port = properties.take(name)) server.address.port = checked_port(*port);
  }

  const std::string encrypt = properties.take_choice(
      "encrypt", {"true", "false", "strict", "yes", "no", "mandatory", "optional"});
  if (encrypt == "false" || encrypt == "no" || encrypt == "optional") server.encrypt = "no";
  if (encrypt == "strict") server.encrypt = encrypt;
  if (!encrypt.empty()) server.verify = true;
  if (const auto trust = properties.take_flag("trustServerCertificate")) server.verify = !*trust;
  set_server(server, driver, keys);

  if (driver == TdsDriver::microsoft) {
    carry_microsoft_security(properties, keys);
    if (properties.take_flag("multiSubnetFailover") == true) keys.set("MultiSubnetFailover", "yes");
  }
  properties.take_choice("integratedSecurity", {"false"});
  properties.take_choice("columnEncryptionSetting", {"disabled"});
  properties.finish(as_odbc);
  return keys;
}

odbc::ConnectionString jtds_keys(std::string_view rest, TdsDriver driver) {
  if (!take_prefix(rest, "//")) refuse("The URL must start with jdbc:jtds:sqlserver://.");
  TdsServer server{.address = Address::parse(take_before(rest, "/;"))};
  const std::string_view database = take_prefix(rest, "/") ? take_before(rest, ";") : "";
  odbc::ConnectionString keys;
  Properties properties = tds_properties(rest, Properties::Style::list, keys);
  if (!database.empty()) keys.set_default("Database", database);
  // In jTDS it is the instance that wins.
  server.instance = properties.take("instance").value_or("");
  if (!server.instance.empty()) server.address.port.clear();
  const std::string ssl =
      properties.take_choice("ssl", {"off", "request", "require", "authenticate"});
  if (ssl == "off") server.encrypt = "no";
  server.verify = ssl == "authenticate";
  set_server(server, driver, keys);
  properties.finish(as_odbc);
  return keys;
}

}  // namespace rowcall::db::jdbc
