#include "db/vendors/vendors.hpp"

#include <gmock/gmock.h>

#include "db/sql_edits.hpp"
#include "db/sql_shape.hpp"
#include "db/user_sql.hpp"

namespace rowcall::db::vendors {
namespace {

using Texts = std::vector<std::string>;

const Dialect& dialect_of(std::string_view name) { return *vendor_named(name)->dialect; }
Syntax syntax_of(std::string_view name) { return dialect_of(name).grammar().syntax; }

TEST(Vendors, AreToldByTheServersName) {
  for (const auto& [dbms, vendor] : {std::pair("Oracle", "oracle"),
                                     {"Microsoft SQL Server", "sqlserver"},
                                     {"DB2/LINUXX8664", "db2"},
                                     {"DB2", "db2-zos"},
                                     {"DB2/400 SQL", "db2-i"},
                                     {"AS", "db2-i"},
                                     {"MariaDB", "mysql"},
                                     {"ASE", "standard"}}) {
    EXPECT_EQ(vendor_of_dbms(dbms).name, vendor) << dbms;
  }
  EXPECT_EQ(vendor_named("informix"), nullptr);
}

TEST(Vendors, BlameARowOnlyForWhatOneRowCanCause) {
  using enum ErrorKind;
  for (const auto& [vendor, number, message, kind] :
       {std::tuple("sqlserver", 544, "", bad_setup),
        {"sqlserver", 273, "", bad_setup},
        {"sqlserver", 206, "", bad_setup},
        {"sqlserver", 257, "", bad_setup},
        {"sqlserver", 272, "", bad_setup},
        {"sqlserver", 524, "", bad_setup},
        {"sqlserver", 916, "", bad_setup},
        {"sqlserver", 8101, "", bad_setup},
        {"sqlserver", 511, "", bad_data},
        {"sqlserver", 1946, "", bad_data},
        {"sqlserver", 42'108, "", transient},
        {"oracle", 1839, "", bad_data},
        {"oracle", 12'570, "", transient},
        {"db2", -327, "", bad_setup},
        {"db2", -30'061, "", bad_setup},
        {"db2-i", -545, "", bad_data},
        {"db2-i", -332, "", bad_setup},
        {"db2", -723, R"(includes SQLCODE "-803", SQLSTATE "23505")", bad_data},
        {"db2", -723, R"(includes SQLCODE "-359", SQLSTATE "23522")", bad_setup},
        {"sqlserver", 8115, "overflow error converting IDENTITY to data type int", bad_setup},
        {"sqlserver", 8115, "overflow error converting expression to data type int", bad_data},
        {"sqlserver", 50'000, "", bad_data},
        {"sqlserver", 51'000, "", bad_data},
        {"oracle", 20'001, "", bad_data},
        {"db2-zos", -359, "", bad_setup}}) {
    const auto known = vendor_named(vendor)->error_numbered(number, message);
    EXPECT_EQ(known.value_or(NativeError{.kind = cancelled}).kind, kind) << vendor << number;
  }
  EXPECT_FALSE(vendor_named("oracle")->error_numbered(21'000, ""));
  EXPECT_FALSE(vendor_named("db2")->error_numbered(0, ""));
}

TEST(Vendors, KeepNamesInsideTheirQuotes) {
  EXPECT_EQ(dialect_of("sqlserver").quote("a]b\"["), "[a]]b\"[]");
  EXPECT_EQ(dialect_of("oracle").quote("a\"b"), "\"a\"\"b\"");
  EXPECT_EQ(dialect_of("mysql").quote("a`b"), "`a``b`");
}

TEST(Vendors, FindNoParameterInTheirOwnStringsAndComments) {
  for (const auto& [vendor, sql] :
       {std::pair("mysql", R"(UPDATE t SET a = 'it\'s :x', b = "\" :y" # :z ')"
                           "\nWHERE id = ?"),
        {"mysql", "UPDATE t SET a = a--1 /* /* */ WHERE id = ?"},
        {"oracle", "BEGIN n := q'[it's :x]' || nq'!?'!'; UPDATE t SET a = n WHERE id = ?; END;"},
        {"oracle", "UPDATE t SET a = q'§it's :x§' WHERE id = ?"},
        {"sqlserver", "UPDATE t SET [1 :x?]] '] = @y, b = N':z', c = '\\' WHERE[id] = ?"},
        {"db2", "UPDATE t SET a$ = 1, b# = '$$' WHERE id = ?"}}) {
    const UserSql parsed(sql, dialect_of(vendor));
    ASSERT_EQ(parsed.parameters().size(), 1U) << sql;
    EXPECT_EQ(parsed.parameters().front().name, "id") << sql;
  }
}

TEST(Vendors, PutALimitWhereItIsAllowed) {
  struct Case {
    const char* vendor;
    const char* select;
    /// Null if it must stay as it is.
    const char* limited;
  };
  for (const auto& [vendor, select, limited] : std::initializer_list<Case>{
           {"sqlserver", "SELECT DISTINCT a FROM t", "SELECT DISTINCT TOP (5) a FROM t"},
           {"sqlserver", "WITH c AS (SELECT a FROM t) SELECT a FROM c",
            "WITH c AS (SELECT a FROM t) SELECT TOP (5) a FROM c"},
           {"sqlserver", "SELECT TOP 1000 * FROM t", "SELECT TOP 5 * FROM t"},
           {"sqlserver", "SELECT TOP (2) * FROM t", nullptr},
           {"sqlserver", "SELECT TOP 50 PERCENT * FROM t", nullptr},
           {"sqlserver", "SELECT a FROM t UNION SELECT a FROM u", nullptr},
           {"oracle", "SELECT a FROM t -- all", "SELECT a FROM t FETCH FIRST 5 ROWS ONLY -- all"},
           {"oracle", "SELECT a FROM t FOR UPDATE SKIP LOCKED", nullptr},
           {"db2", "SELECT a FROM t WITH RS", "SELECT a FROM t FETCH FIRST 5 ROWS ONLY WITH RS"},
           {"db2", "SELECT a FROM t FETCH FIRST 9 ROWS ONLY",
            "SELECT a FROM t FETCH FIRST 5 ROWS ONLY"},
           {"mysql", "SELECT a FROM t FOR UPDATE", "SELECT a FROM t LIMIT 5 FOR UPDATE"},
           {"mysql", "SELECT a FROM t LIMIT 20, 9", nullptr}}) {
    EXPECT_EQ(dialect_of(vendor).limited(select, 5), limited != nullptr ? limited : select);
  }
  EXPECT_EQ(without_limit("SELECT TOP (9) WITH TIES a FROM t ORDER BY a", Syntax::transact),
            "SELECT a FROM t");
}

TEST(Vendors, LockOnlyWhatTheyAreSureOf) {
  const auto locked = [](const char* vendor, const char* select) {
    return with_row_lock(select, dialect_of(vendor).grammar()).value_or("no");
  };
  EXPECT_EQ(locked("sqlserver", "SELECT * FROM dbo.t AS x WHERE a = 1"),
            "SELECT * FROM dbo.t AS x WITH (UPDLOCK) WHERE a = 1");
  EXPECT_EQ(locked("sqlserver", "SELECT * FROM t WITH (READPAST)"),
            "SELECT * FROM t WITH ( UPDLOCK,READPAST)");
  EXPECT_EQ(locked("mysql", "SELECT * FROM t LIMIT 5"), "SELECT * FROM t LIMIT 5 FOR UPDATE");
  EXPECT_EQ(locked("mysql", "SELECT * FROM (SELECT * FROM t) x"), "no");
  EXPECT_EQ(locked("sqlserver", "SELECT * FROM t JOIN u ON t.a = u.a"), "no");
  EXPECT_EQ(locked("oracle", "SELECT * FROM t"), "no");

  for (const auto& [vendor, sql, locks] :
       {std::tuple("db2", "SELECT * FROM t FOR UPDATE", false),
        {"db2", "SELECT * FROM t WITH RS USE AND KEEP UPDATE LOCKS", true},
        {"sqlserver", "UPDATE TOP (9) t SET a = 1 OUTPUT inserted.*", true}}) {
    const SqlShape shape = SqlShape::of(sql, syntax_of(vendor));
    EXPECT_EQ(shape.locks_rows, locks) << sql;
    EXPECT_EQ(shape.table, "t") << sql;
  }
}

TEST(Vendors, SplitABatchThatHasNoSemicolons) {
  for (const auto& [batch, statements] : std::initializer_list<std::pair<const char*, Texts>>{
           {"SET NOCOUNT ON SELECT * FROM t\nUPDATE t SET a = 1 EXEC p @n = 1",
            {"SELECT * FROM t", "UPDATE t SET a = 1", "EXEC p @n = 1"}},
           {"INSERT u SELECT 1 UNION ALL SELECT 2 INSERT u VALUES (3) SELECT 4",
            {"INSERT u SELECT 1 UNION ALL SELECT 2", "INSERT u VALUES (3)", "SELECT 4"}},
           {"WITH c AS (SELECT 1 a) DELETE c; MERGE t USING u ON 1 = 1 WHEN MATCHED THEN DELETE;",
            {"WITH c AS (SELECT 1 a) DELETE c",
             "MERGE t USING u ON 1 = 1 WHEN MATCHED THEN DELETE;"}},
           {"SELECT a INTO #x FROM t; SELECT * FROM #x",
            {"SELECT a INTO #x FROM t; SELECT * FROM #x"}},
           {"IF 1 = 1 DELETE t", {"IF 1 = 1 DELETE t"}}}) {
    EXPECT_EQ(split_statements(batch, Syntax::transact), statements);
  }
}

TEST(Vendors, CompareATimeInItsColumnsType) {
  struct Case {
    const char* vendor;
    Datum value;
    const char* operand;
    const char* text;
  };
  for (Case one : std::initializer_list<Case>{
           {"sqlserver",
            {Type::timestamp, "2024-03-31T02:30:00.833"},
            "CAST(? AS varchar",
            "2024-03-31T02:30:00.833"},
           {"sqlserver", {Type::date, "2024-03-31"}, "CAST(? AS varchar", "20240331"},
           {"sqlserver", {Type::text, "Zoë"}, "?", "Zoë"},
           {"oracle", {Type::timestamp, "2024-03-31T02:30:00"}, "TO_DATE(", "2024-03-31 02:30:00"},
           {"oracle",
            {Type::timestamp, "2024-03-31T02:30:00.5"},
            "TO_TIMESTAMP(",
            "2024-03-31 02:30:00.5"},
           {"oracle",
            {Type::zoned_timestamp, "2024-03-31T02:30:00Z"},
            "TO_TIMESTAMP_TZ(",
            "2024-03-31 02:30:00.0 +00:00"},
           {"db2",
            {Type::timestamp, "2024-03-31T02:30:00.123456789012"},
            "CAST(",
            "2024-03-31 02:30:00.123456789012"}}) {
    EXPECT_THAT(dialect_of(one.vendor).operand(1, one.value), testing::StartsWith(one.operand));
    EXPECT_EQ(one.value, Datum::of_text(one.text));
  }
}

TEST(Vendors, ReturnTheCursorOfAnyFormOfCall) {
  for (const auto& [call, body] : {std::pair("{call pay.next(?)}", "pay.next(rowcall_cursor);"),
                                   {"EXEC pay.next(:rows)", "pay.next(rowcall_cursor);"},
                                   {"{? = call pay.f(1)}", "rowcall_cursor :=  pay.f(1);"},
                                   {"BEGIN :c := f; END;", "BEGIN rowcall_cursor := f; END;"}}) {
    EXPECT_THAT(returning_cursor(call), testing::HasSubstr(std::string("BEGIN ") + body));
  }
}

TEST(Vendors, NameTheTablesOfASelect) {
  EXPECT_EQ(tables_named("SELECT a, b FROM s.[t 1] x, u JOIN (SELECT c, d FROM v) y ON f(1, e), w "
                         "ORDER BY a, b",
                         Syntax::transact),
            (Texts{"s.[t 1]", "u", "v", "w"}));
  EXPECT_EQ(tables_named("SELECT 1 FROM (t WITH (READPAST) JOIN u ON 1 = 1), v WITH (A, B), w",
                         Syntax::transact),
            (Texts{"t", "u", "v", "w"}));
  EXPECT_EQ(
      tables_named("SELECT 1 FROM ONLY (t), (WITH c AS (SELECT 1), d AS (SELECT 2) SELECT 3) x",
                   Syntax::oracle),
      Texts{"t"});
  EXPECT_EQ(tables_named("SELECT 1 FROM t USE INDEX FOR ORDER BY (a, b), only", Syntax::mysql),
            (Texts{"t", "only"}));
}

}  // namespace
}  // namespace rowcall::db::vendors
