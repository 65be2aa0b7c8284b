#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/text.hpp"
#include "db/jdbc/driver.hpp"
#include "db/jdbc/properties.hpp"
#include "db/jdbc/urls.hpp"
#include "db/support.hpp"

namespace rowcall::db::jdbc {
namespace {

/// `url` lacks its `jdbc:`. `freetds:` stands for `sqlserver:` with that driver.
std::string translated(std::string_view url) {
  const auto text = [](const odbc::ConnectionString& keys) {
    return keys.text(odbc::Escaping::braces);
  };
  if (take_prefix(url, "oracle:")) return text(oracle_keys(url));
  if (take_prefix(url, "sqlserver:")) return text(sqlserver_keys(url, TdsDriver::microsoft));
  if (take_prefix(url, "freetds:")) return text(sqlserver_keys(url, TdsDriver::freetds));
  if (take_prefix(url, "jtds:sqlserver:")) return text(jtds_keys(url, TdsDriver::microsoft));
  if (take_prefix(url, "db2:")) return text(db2_keys(url));
  if (take_prefix(url, "as400:")) return text(as400_keys(url));
  if (take_prefix(url, "postgresql:")) return postgresql_url(url);
  if (take_prefix(url, "mysql:")) return mysql_url(url);
  if (take_prefix(url, "mariadb:")) return mariadb_url(url);
  take_prefix(url, "sqlite:");
  return sqlite_url(url);
}

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(JdbcUrls, AreTranslated) {
  const std::string tcp = "DBQ=(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=h)(PORT=1521))";
  const Cases cases{
      {"oracle:thin:@//h/s.example", tcp + "(CONNECT_DATA=(SERVICE_NAME=s.example)));"},
      {"oracle:thin:ann/\"p@/w\"@h:1521:XE",
       "UID=ann;PWD=p@/w;" + tcp + "(CONNECT_DATA=(SID=XE)));"},
      {"oracle:thin:@tcps://a,b:2484/s?wallet_location=/w&oracle.net.CONNECT_TIMEOUT=5",
       "DBQ=(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS)(HOST=a)(PORT=2484))(ADDRESS=(PROTOCOL=TCPS)(HOST="
       "b)"
       "(PORT=2484))(CONNECT_DATA=(SERVICE_NAME=s))(SECURITY=(SSL_SERVER_DN_MATCH=ON)"
       "(MY_WALLET_DIRECTORY=\"/w\")));"},
      {"oracle:thin:@(DESCRIPTION =\n (A = 1) (DN=\"CN=a (b), O=c\"))",
       "DBQ=(DESCRIPTION=(A=1)(DN=\"CN=a (b), O=c\"));"},
      {"oracle:oci:@shop_high", "DBQ=shop_high;"},
      {"sqlserver://h;databaseName=crm;password={a;}}b};sendStringParametersAsUnicode=false",
       "APP=rowcall;Database=crm;PWD={a;}}b};Server=tcp:h,1433;Encrypt=yes;TrustServerCertificate="
       "no;"},
      {"sqlserver://h\\SALES;encrypt=true;trustServerCertificate=true",
       "APP=rowcall;Server=tcp:h\\SALES;Encrypt=yes;TrustServerCertificate=yes;"},
      {"sqlserver://;serverName=h;instanceName=x;portNumber=7;encrypt=strict",
       "APP=rowcall;Server=tcp:h,7;Encrypt=strict;TrustServerCertificate=no;"},
      {"sqlserver://;server=h;uid=ann",
       "APP=rowcall;UID=ann;Server=tcp:h,1433;Encrypt=yes;TrustServerCertificate=no;"},
      {"freetds://h\\x:7", "APP=rowcall;Server=h;Port=7;TDS_Version=7.4;Encryption=require;"},
      {"jtds:sqlserver://h:7/crm;instance=x;ssl=authenticate",
       "APP=rowcall;Database=crm;Server=tcp:h\\x;Encrypt=yes;TrustServerCertificate=no;"},
      {"db2://h/DSN1:currentSchema=S;sslConnection=true;sslCertLocation=/c.pem;",
       "Database=DSN1;Hostname=h;Port=446;Protocol=TCPIP;CurrentSchema=S;Security=SSL;"
       "SSLServerCertificate=/c.pem;"},
      {"as400://h/S;naming=system;libraries=A B,*LIBL;translate binary=true;prompt=false",
       "System=h;NAM=1;DBQ=S,A,B,*USRLIBL;TRANSLATE=1;"},
      {"as400://h;libraries=A,B", "System=h;NAM=0;DBQ=A,B;"},
      {"as400://h", "System=h;NAM=0;DBQ=,*USRLIBL;"},
      {"postgresql://a,b:7/d?ssl=true&password=a%26b+c&targetServerType=primary&loginTimeout=1",
       "postgresql://a,b:7/d?password=a%26b%20c&sslmode=verify-full&target_session_attrs=primary"},
      {"postgresql:d?currentSchema=s", "postgresql://localhost/d?options=%20-c%20search_path%3Ds"},
      {"mysql://h/d?useSSL=false&allowPublicKeyRetrieval=true&serverTimezone=UTC",
       "mysql://h/d?sslmode=disable"},
      {"mysql://h/d?sslMode=VERIFY_IDENTITY", "mysql://h/d?sslmode=verify-full"},
      {"mariadb://h/d?useSsl=true", "mysql://h/d?sslmode=verify-full"},
      {"mariadb://h/d?time_zone=utc&zero_dates=null&sslrootcert=a&sslcert=b&sslkey=c",
       "mysql://h/d?sslcert=b&sslkey=c&sslrootcert=a&time_zone=utc&zero_dates=null"},
      {"postgresql://h/d?readOnly=false&password=", "postgresql://h/d"},
      {"sqlite:file:a.db?foreign_keys=on", "sqlite:a.db"},
  };
  for (const auto& [url, expected] : cases) EXPECT_EQ(translated(url), expected);
}

TEST(JdbcUrls, WhatIsWrongOrCannotBeCarriedOverIsNamed) {
  const Cases cases{
      {"oracle:thin:h:1521/s", "an @"},
      {"oracle:thin:@h:x/s", "port"},
      {"oracle:thin:@h:1521", "names no database"},
      {"oracle:thin:@h:1521/s)(X=1", "service name"},
      {"oracle:thin:@(DESCRIPTION=(A=1)", "not closed"},
      {"oracle:thin:@h/s?oracle.net.encryption_client=REQUIRED", "oracle.net.encryption_client"},
      {"oracle:thin:@h/s?wallet_location=/w", "wallet_location"},
      {"oracle:thin:@alias?TNS_ADMIN=/nowhere", "environment"},
      {"sqlserver://h,7", "host"},
      {"sqlserver://h;trustStore=/a.jks", "trustStore"},
      {"sqlserver://h;encrypt=maybe", "encrypt"},
      {"sqlserver://h;encrypt=true;encrypt=false", "two values"},
      {"sqlserver://h;columnEncryptionSetting=Enabled", "columnEncryptionSetting"},
      {"freetds://h;encrypt=true", "certificate to be checked"},
      {"freetds://h;hostNameInCertificate=x", "hostNameInCertificate"},
      {"jtds:sqlserver://h/d;domain=CORP", "domain"},
      {"db2://h:446", "no database"},
      {"db2://h/D:sslConnection=true;sslTrustStoreLocation=/a.jks;", "sslTrustStoreLocation"},
      {"db2://h/D:securityMechanism=7;", "securityMechanism"},
      {"as400://h;portNumber=9471", "port"},
      {"as400://h;secure=true", "secure=true"},
      {"postgresql://h/d?sslfactory=com.example.Pins", "sslfactory"},
      {"mysql://h/d?trustCertificateKeyStoreUrl=x", "trustCertificateKeyStoreUrl"},
      {"mysql:loadbalance://a,b/d", "one server"},
      {"postgresql://h/d?ssl=true&sslmode=", "'sslmode' is empty"},
      {"mariadb://h/d?serverSslCert=", "'serverSslCert' is empty"},
      {"sqlserver://h;hostNameInCertificate=", "'hostNameInCertificate' is empty"},
      {"postgresql://h/d?readOnly=true", "only reads"},
      {"as400://h;access=read only", "only reads"},
      {"as400://h;access=read call", "only reads"},
      {"sqlserver://h;applicationIntent=ReadOnly", "only reads"},
      {"sqlite:a.db?mode=ro", "only reads"},
      {"sqlite::memory:", "name a file"},
  };
  for (const auto& [url, words] : cases)
    EXPECT_THAT([&url = url] { translated(url); }, fails_as(ErrorKind::bad_setup, words)) << url;
}

RC_GTEST_PROP(JdbcUrls, NoPieceOfARawPasswordReachesAnError, ()) {
  const auto pieces = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
      "hunter", "sslhunter=", ";", "&", "=", "@", "/", "?", ":", "{", "}", "\"", "(", "%", " "));
  const auto [before, after] = *rc::gen::elementOf(Cases{{"oracle:thin:ann/", "@h:1521/s"},
                                                         {"sqlserver://h;password=", ";a=1"},
                                                         {"jtds:sqlserver://h/d;password=", ""},
                                                         {"db2://h/D:password=", ";"},
                                                         {"as400://h;password=", ""},
                                                         {"postgresql://h/d?password=", ""},
                                                         {"mysql://h/d?password=", "&a=1"}});
  Settings settings = shop_settings("url: x\ndriver: any");
  std::ranges::find(settings.children, "url", &Settings::name)->text =
      "jdbc:" + before + join(pieces, "") + after;
  try {
    jdbc_driver().make(settings, "/");
  } catch (const UsageError& error) {
    RC_ASSERT(std::string(error.what()).find("hunter") == std::string::npos);
  }
}

}  // namespace
}  // namespace rowcall::db::jdbc
