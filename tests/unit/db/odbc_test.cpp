#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <future>

#include "db/adapter.hpp"
#include "db/odbc/connection_string.hpp"
#include "db/odbc/text_forms.hpp"
#include "db/odbc/unicode.hpp"
#include "db/odbc/worker.hpp"
#include "db/support.hpp"

namespace rowcall::db::odbc {
namespace {

struct Spelling {
  std::string given;
  Type declared;
  Datum expected;
  int scale = 0;
};

TEST(OdbcForms, EachVendorsTextBecomesCanonical) {
  using enum Type;
  const std::vector<Spelling> spellings{
      {".5", decimal, {decimal, "0.5"}},
      {"-,5", decimal, {decimal, "-0.50"}, 2},
      {"19.9", decimal, {decimal, "19.90"}, 2},
      {"19", decimal, {decimal, "19.00"}, 2},
      {"1.2345", decimal, {decimal, "1.2345"}, 2},
      {" +007. ", integer, {integer, "7"}},
      {"0", integer, {integer, "0"}},
      {"1.5E+3", decimal, {decimal, "1500"}},
      {"1.50E-3", decimal, {decimal, "0.00150"}},
      {"1.5", integer, {decimal, "1.5"}},
      {"-Infinity", decimal, {decimal, "-Infinity"}},
      {"1E999999", decimal, {text, "1E999999"}},
      {"2024-03-31", date, {date, "2024-03-31"}},
      {"2024-03-31 00:30:00", date, {timestamp, "2024-03-31T00:30:00"}},
      {"2024-03-31 00:30:00.000", timestamp, {timestamp, "2024-03-31T00:30:00"}},
      {"2024-03-31 00:30:00.1234567", timestamp, {timestamp, "2024-03-31T00:30:00.1234567"}},
      {"2024-03-31-24.00.00.000000000010",
       timestamp,
       {timestamp, "2024-03-31T24:00:00.00000000001"}},
      {"2024-03-01 00:30:00.2500000 +05:45",
       zoned_timestamp,
       {zoned_timestamp, "2024-02-29T18:45:00.25Z"}},
      {"2024-12-31 23:30:00 -01:00", timestamp, {zoned_timestamp, "2025-01-01T00:30:00Z"}},
      {"2024-03-31 00:30:00", zoned_timestamp, {zoned_timestamp, "2024-03-31T00:30:00Z"}},
      {"1-01-01 00:00:00", timestamp, {timestamp, "0001-01-01T00:00:00"}},
      {"999-12-31", date, {date, "0999-12-31"}},
      {"31-03-2024", date, {text, "31-03-2024"}},
      {"0000-00-00", date, {text, "0000-00-00"}},
      {"00.30.00", time, {time, "00:30:00"}},
      {"00:30:00.2500000", time, {time, "00:30:00.25"}},
      {"-838:59:59", time, {time, "-838:59:59"}},
      {"100:00:00.000000", time, {time, "100:00:00"}},
      {"0000-00-00 00:00:00.000", zoned_timestamp, {text, "0000-00-00T00:00:00"}},
      {"2024-02-31", date, {text, "2024-02-31"}},
      {"00:30:00.50 +02:00", time, {time, "00:30:00.5+02:00"}},
      {"00:30:00 \"PM\"", time, {text, "00:30:00 \"PM\""}},
      {"2024-02-31 00:30:00 +02:00", zoned_timestamp, {text, "2024-02-31 00:30:00 +02:00"}},
      {"9999-12-31 23:00:00 -05:00", zoned_timestamp, {zoned_timestamp, "+10000-01-01T04:00:00Z"}},
  };
  for (const auto& [given, declared, expected, scale] : spellings) {
    Bytes out;
    Type type = null;
    if (declared == integer || declared == decimal) {
      type = append_number(given, declared, scale, out);
    } else {
      type = declared == time ? append_time(given, out) : append_moment(given, declared, out);
    }
    EXPECT_EQ(out.view(), expected.text);
    EXPECT_EQ(type, expected.type) << given;
  }
}

TEST(OdbcSecrets, AShortOneIsMaskedOnlyAfterItsKey) {
  EXPECT_EQ(masked("SELECT command denied", "c"), "SELECT command denied");
  EXPECT_EQ(masked("Pwd=a b;PASSWORD={a;}}b};x=1", "a b"), "Pwd=***;PASSWORD=***;x=1");
  EXPECT_EQ(masked("near 'hunter22'", "hunter22"), "near '***'");
}

TEST(OdbcUnicode, BrokenTextIsNeverMended) {
  EXPECT_EQ(utf8(utf16("aé€😀")), "aé€😀");
  EXPECT_EQ(utf8(std::u16string{u'a', 0xD83D, u'b', 0xD83D}),
            "a\xFF"
            "b\xFF");
  EXPECT_THAT([] { utf16("a\xC3"); }, fails_as(ErrorKind::bad_data, "not UTF-8"));
}

RC_GTEST_PROP(OdbcConnectionString, NoValueAddsAKey, ()) {
  const auto value = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("{};= a")));
  const auto escaping = *rc::gen::element(Escaping::braces, Escaping::plain_braces, Escaping::none);
  ConnectionString keys;
  keys.set("PWD", value);
  keys.set("Last", "1");
  std::string text;
  try {
    text = keys.text(escaping);
  } catch (const UsageError&) {
    RC_ASSERT(escaping != Escaping::braces);
    return;
  }
  const ConnectionString read = ConnectionString::parse(text);
  RC_ASSERT(read.entries().size() == 2U);
  RC_ASSERT(read.get("pwd") == value);
}

TEST(OdbcConnectionString, AMalformedOneIsRefusedUnseen) {
  for (const char* text : {"PWD=a;hunter", "PWD={hunter", "PWD={a}hunter", "PWD=a;pwd=hunter"}) {
    EXPECT_THAT([&] { ConnectionString::parse(text); },
                testing::AllOf(fails_as(ErrorKind::bad_setup, "Entry number"),
                               testing::Not(fails_as(ErrorKind::bad_setup, "hunter"))));
  }
}

TEST(OdbcKinds, IbmIsDriverCannotBeLeftReadingUncommittedRows) {
  const auto keys = ConnectionString::parse("Driver=IBM i Access ODBC Driver;CMT=2");
  ASSERT_EQ(family_of(keys), Family::db2_i);
  EXPECT_EQ(ConnectionString::parse(connection_text(keys, Family::db2_i)).get("CMT"), "1");
}

TEST(OdbcKinds, OraclesDriverCannotBeLeftRoundingValues) {
  const auto given = ConnectionString::parse("Driver=Oracle 19 ODBC driver;BNF=T;btd=T");
  const auto keys = ConnectionString::parse(connection_text(given, family_of(given)));
  EXPECT_EQ(keys.get("BNF") + keys.get("BTD"), "FF");
}

TEST(OdbcMarkers, NumberedPlaceholdersKeepTheirValues) {
  const Page values = parameter_row({Datum::of(1), Datum::of(2)});
  const Plan plan = with_markers("SELECT $2, '$1', $1::int, $$?$$, $2 -- $3", '$', values, "It");
  EXPECT_EQ(plan.sql, "SELECT ?, '$1', ?::int, $$?$$, ? -- $3");
  EXPECT_EQ(display(plan.arguments.tuple(0, std::vector<std::size_t>{0, 1, 2})), "2, 1, 2");
}

TEST(OdbcWorker, AStuckCallIsLeftWithAllThatItOwns) {
  std::promise<void> release;
  auto done = std::make_shared<std::promise<void>>();
  std::future<void> finished = done->get_future();
  {
    const std::stop_source stop;
    Worker worker("It", forever);
    const auto job = [stop, done, released = release.get_future().share()](Worker::Desk& desk) {
      stop.request_stop();
      released.wait();
      EXPECT_TRUE(desk.lifeline->is_cut());
      done->set_value();
    };
    EXPECT_THAT([&] { worker.run(job, Deadline(stop.get_token())); },
                fails_as(ErrorKind::cancelled, ""));
  }
  release.set_value();
  finished.wait();
}

}  // namespace
}  // namespace rowcall::db::odbc
