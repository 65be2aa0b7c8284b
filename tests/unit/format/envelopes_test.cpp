#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "core/time_text.hpp"
#include "format/avro/numbers.hpp"
#include "format/avro/times.hpp"
#include "format/encoding.hpp"

namespace rowcall::format {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Pair;
using namespace std::string_literals;

constexpr std::string_view bare_avro = "{format: avro, avro: {framing: bare}}";

RC_GTEST_PROP(AvroTimes, CountWhatTheCalendarDoes, ()) {
  const auto micros = *rc::gen::resize(
      100, rc::gen::inRange<std::int64_t>(-62'135'596'800'000'000, 253'402'300'800'000'000));
  RC_ASSERT(
      avro::count_timestamp(time_text(Time(Duration(micros))), avro::micros_per_second).value() ==
      micros);
}

TEST(AvroTimes, GiveNothingThatIsNotExact) {
  for (const std::string_view misfit :
       {"2024-03-31T00:30:00.1234567", "2023-02-29T00:00:00", "0000-12-31T00:00:00", "infinity",
        "-0001-01-01T00:00:00", "2016-12-31T23:59:60Z", "2024-03-31T00:30:00+02:00", ""}) {
    EXPECT_EQ(avro::count_timestamp(misfit, avro::micros_per_second), std::nullopt) << misfit;
  }
  EXPECT_EQ(avro::count_timestamp("2262-04-11T23:47:16.854775807Z", avro::nanos_per_second),
            INT64_MAX);
  EXPECT_EQ(avro::count_timestamp("2262-04-11T23:47:16.854775808Z", avro::nanos_per_second),
            std::nullopt);
}

TEST(AvroNumbers, ADecimalIsNeverRounded) {
  Bytes out;
  for (const std::string_view misfit : {"1.005", "1000", "-1000.00", "1e2", "NaN", "-Infinity"})
    EXPECT_FALSE(avro::write_decimal(out, misfit, 5, 2)) << misfit;
  EXPECT_TRUE(avro::write_decimal(out, "-1.2800", 5, 2));
  EXPECT_TRUE(avro::write_decimal(out, "-0.00", 5, 2));
  EXPECT_EQ(out.view(), "\2\x80\2\0"s);
  EXPECT_TRUE(avro::write_decimal(out, "-" + std::string(2000, '9'), 2000, 0));
}

TEST(AvroNumbers, ADoubleKeepsEveryDigit) {
  EXPECT_EQ(avro::exact_double("-120.50e-1"), -12.05);
  EXPECT_EQ(avro::exact_double("0.000"), 0.0);
  EXPECT_EQ(avro::exact_double("9007199254740993"), std::nullopt);
  EXPECT_EQ(avro::exact_double("1e400"), std::nullopt);
}

TEST(Avro, NanosecondsAreKept) {
  constexpr auto nanos = Column::Trait::nanoseconds;
  const Columns columns{{.name = "at", .type = Type::timestamp, .trait = nanos},
                        {.name = "time", .type = Type::time, .trait = nanos}};
  const Rows rows{{{Type::timestamp, "1970-01-01T00:00:00.0000001"}, {Type::time, "00:00:01"}},
                  {{Type::timestamp, "9999-12-31T00:00:00"}, null}};
  EXPECT_THAT(texts(encode(bare_avro, columns, rows)), ElementsAre("\2\xC8\1\2\x10"
                                                                   "00:00:01",
                                                                   "\4\x26"
                                                                   "9999-12-31T00:00:00\0"s));
  EXPECT_THAT(encoder_for(bare_avro)->schema(SchemaFormat::avro, columns),
              HasSubstr("local-timestamp-nanos"));
}

TEST(Avro, NestedRecordsGetNamesOfTheirOwn) {
  const auto record = [](std::string name, Columns fields) {
    return Column{.name = std::move(name),
                  .type = Type::json,
                  .shape = Column::Shape::record,
                  .fields = std::move(fields)};
  };
  const std::string schema = encoder_for(bare_avro)->schema(
      SchemaFormat::avro, {record("a", {record("b", {})}), record("a_b", {})});
  EXPECT_THAT(schema, HasSubstr(R"("orders_a_b")"));
  EXPECT_THAT(schema, HasSubstr(R"("orders_a_b_")"));
}

std::map<std::string, std::string> headers_by(Protocol protocol, std::string_view mode) {
  const Encoded encoded = encode(
      fmt::format("{{format: cloudevents, cloudevents: {{mode: {}, subject: '{{who}}'}}}}", mode),
      {{.name = "who"}}, {{text("Zoë 1%")}});
  std::map<std::string, std::string> headers;
  for_each_header(
      *encoded.batch, encoded.batch->messages.at(0), protocol,
      [&](std::string_view name, std::string_view value) { headers.emplace(name, value); });
  return headers;
}

TEST(CloudEvents, EachProtocolHasItsBinding) {
  EXPECT_THAT(
      headers_by(Protocol::kafka, "binary"),
      IsSupersetOf({Pair("ce_subject", "Zoë 1%"), Pair("content-type", "application/json")}));
  EXPECT_THAT(headers_by(Protocol::nats, "binary"),
              IsSupersetOf({Pair("ce-subject", "Zo%C3%AB%201%25"),
                            Pair("ce-datacontenttype", "application/json")}));
  EXPECT_EQ(headers_by(Protocol::amqp, "binary").at("ce-subject"), "Zoë 1%");
  EXPECT_EQ(headers_by(Protocol::nats, "structured").at("Content-Type"),
            "application/cloudevents+json");
  EXPECT_EQ(headers_by(Protocol::http, "structured").size(), 1);
}

TEST(CloudEvents, ATimeInTextNeedsItsZone) {
  const Encoded encoded =
      encode("{format: cloudevents, cloudevents: {time: at}}", {{.name = "at"}},
             {{text("2024-03-31 02:30:00.123456789+02:00")}, {text("2024-03-31 02:30:00")}});
  EXPECT_THAT(texts(encoded), ElementsAre(HasSubstr(R"("time":"2024-03-31T00:30:00.123456789Z")")));
  EXPECT_THAT(failures(encoded), ElementsAre(HasSubstr("with a zone")));
}

TEST(Addresses, ATopicIsFilledInOrFallsBack) {
  const Encoded encoded = encode("{topic: 'out.{kind}', topic_name: rest}", {{.name = "kind"}},
                                 {{text("a")}, {null}, {text("")}});
  EXPECT_THAT(texts(encoded, &Message::topic), ElementsAre("out.a", "rest"));
  EXPECT_THAT(failures(encoded), ElementsAre(HasSubstr("empty")));
  EXPECT_THAT(
      texts(encode("{per: poll, topic_name: all}", {{.name = "a"}}, {{null}}), &Message::topic),
      ElementsAre("all"));
}

TEST(Addresses, OnlyAnEventCanBeADelete) {
  const auto deletes = [](bool hidden) {
    const Encoded encoded =
        encode("{}",
               {{.name = "object"},
                {.name = "verb"},
                {.name = "object_key", .hidden = hidden},
                {.name = "event_time", .hidden = hidden}},
               {{null, text("Update"), null, null}, {null, text("Delete"), null, null}});
    return std::pair(encoded.batch->messages.at(0).is_delete,
                     encoded.batch->messages.at(1).is_delete);
  };
  EXPECT_EQ(deletes(true), std::pair(false, true));
  EXPECT_EQ(deletes(false), std::pair(false, false));
}

TEST(Envelopes, SettingsThatCannotWorkAreRefused) {
  const std::map<std::string_view, std::string_view> reasons{
      {"{avro: {name: a}}", "needs 'format: avro'"},
      {"{cloudevents: {type: a}}", "needs 'format: cloudevents'"},
      {"{format: avro, column: a}", "does not go with 'column'"},
      {"{format: avro, nulls: omit}", "does not go with Avro"},
      {"{format: avro, avro: {name: 1st}}", "An Avro name"},
      {"{format: avro, avro: {namespace: a..b}}", "An Avro namespace"},
      {"{format: avro, per: poll, avro: {framing: bare}}", "container file"},
      {"{format: avro, avro: {registry: {url: nowhere}}}", "valid http or https URL"},
      {"{format: cloudevents, per: poll}", "CloudEvent of its own"},
      {"{format: cloudevents, headers: {CE-ID: a}}", "belongs to CloudEvents"},
      {"{format: cloudevents, cloudevents: {source: a b}}", "must be a URI"},
      {"{format: cloudevents, cloudevents: {type: 'a{b'}}", "with no '}'"},
      {"{format: cloudevents, cloudevents: {extensions: {Big: a}}}", "lower-case"},
      {"{format: cloudevents, cloudevents: {extensions: {id: a}}}", "is no extension"},
  };
  for (const auto& reason : reasons)
    EXPECT_THAT(setup_error([&] { encoder_for(reason.first); }), HasSubstr(reason.second));
}

}  // namespace
}  // namespace rowcall::format
