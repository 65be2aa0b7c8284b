#include "engine/delivery/outbox.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "engine/held_sink.hpp"
#include "engine/settings/setup.hpp"
#include "state/sqlite_store.hpp"

namespace rowcall::engine {
namespace {

using testing::ElementsAre;

/// A state on a disk that can be full.
class FillableStore final : public state::Store {
 public:
  FillableStore() : Store(state::temporary_store()->backend()) {}

  void commit(const std::string& source, const state::Commit& commit) override {
    if (full) throw Error(ErrorKind::transient, "The disk is full.");
    Store::commit(source, commit);
  }

  bool full = false;
};

Setup two_sinks() {
  return Setup::parse(R"(
databases: {shop: {url: "sqlite:shop.db"}}
sinks: {left: {held: {}}, right: {held: {}}}
sources:
  orders:
    database: shop
    table: {name: orders, watermark: id, start: now}
    message: {column: id}
    to: [left, right]
)",
                      "test", test_parts());
}

class OutboxTest : public testing::Test {
 protected:
  OutboxTest() { restart(); }

  void restart() {
    outbox.emplace(*plan, store, workers, [] {}).reopen();
  }

  /// A page with a row for each letter, whose message is that letter; `!` is a NULL.
  void add(const std::string& letters) {
    Page page(Columns{{.name = "id", .type = Type::text}});
    source::Reading reading{.locator_columns = {0}};
    for (const char& letter : letters) {
      page.add(letter == '!' ? Value{} : Value{Type::text, {&letter, 1}});
      reading.ids.push_back(Hash::of({&letter, 1}));
    }
    reading.page = std::make_shared<Page>(std::move(page));
    reading.progress = {"orders", letters.substr(letters.size() - 1)};
    outbox->add({.reading = std::move(reading)}, {});
  }

  /// Pumps until the sinks hold nothing, and all is saved.
  void finish() {
    for (const Time limit = now() + std::chrono::seconds(30); outbox->is_busy();) {
      ASSERT_LT(now(), limit);
      left.answer_all();
      right.answer_all();
      outbox->pump(true);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  std::string position() { return store.progress("orders").position; }

  std::shared_ptr<Plan> plan = two_sinks().plans().front();
  HeldSink& left = dynamic_cast<HeldSink&>(*plan->sinks[0].sink);
  HeldSink& right = dynamic_cast<HeldSink&>(*plan->sinks[1].sink);
  FillableStore store;
  Workers workers;
  std::optional<Outbox> outbox;
};

TEST(Ledger, KeepsOnlyAnExactlyOnceSinksRetryThroughADoubt) {
  struct OnceSink final : sink::Sink {
    std::string check(const Deadline& /*deadline*/) override { return {}; }
    void write(std::shared_ptr<sink::Shipment> /*shipment*/) override {}
    bool is_exactly_once() const override { return true; }
  };
  const std::shared_ptr<Plan> plan = two_sinks().plans().front();
  plan->sinks[1].sink = std::make_shared<OnceSink>();
  const auto batch = std::make_shared<Batch>();
  batch->messages.emplace_back().id = Hash::of("row");
  const auto parcel_with = [&](sink::Outcome outcome) {
    const Parcel::Leg leg{.outcomes = {outcome}, .unconfirmed = 1};
    return Parcel{.batch = batch, .legs = {leg, leg}};
  };

  Ledger ledger(*plan, {});
  ledger.remember(parcel_with({.verdict = sink::Verdict::rejected}), true);
  ledger.note_retry(parcel_with({.verdict = sink::Verdict::accepted}));
  Ledger reopened(*plan, ledger.take_changes().value());
  reopened.forget_accepted();

  Parcel polled = parcel_with({});
  reopened.recall(polled);
  EXPECT_EQ(polled.legs[0].accepted_before, 0);
  EXPECT_EQ(polled.legs[1].accepted_before, 1);
}

TEST_F(OutboxTest, MovesOnlyOverTheUnbrokenRunThatEverySinkHasSettled) {
  for (const char* page : {"ab", "cd", "ef"}) add(page);
  left.answer_all();
  right.answer(2);
  right.answer(0);
  outbox->pump(true);
  EXPECT_EQ(position(), "b");
  finish();
  EXPECT_EQ(position(), "f");
  EXPECT_EQ(outbox->done(), (state::Tally{.rows = 6, .messages = 6, .accepted = 6}));
}

TEST_F(OutboxTest, RetriesOnlyWhatIsUnconfirmedAndLetsNothingOvertake) {
  add("abc");
  add("de");
  right.answer(0, 1);
  add("f");
  left.answer_all();
  outbox->pump(true);
  EXPECT_STREQ(outbox->trouble().value().error.what(), "Sink 'right': It is down.");
  EXPECT_EQ(outbox->unfinished(), (state::Tally{.rows = 6, .messages = 6, .accepted = 1}));
  finish();
  EXPECT_THAT((std::vector{left.accepted, right.accepted}), ElementsAre("abcdef", "abcdef"));
  EXPECT_FALSE(outbox->trouble());
}

TEST_F(OutboxTest, RepeatsNothingAfterAStopAtAnyPoint) {
  std::string expected;
  for (std::size_t to_left = 0; to_left <= 3; ++to_left) {
    for (std::size_t to_right = 0; to_right < 3; ++to_right) {
      add("abc");
      left.answer(0, to_left);
      right.answer(0, to_right);
      outbox->give_up();
      restart();
      // The rows may come back in other pages.
      add("a");
      add("bcd");
      finish();
      expected += "abcd";
      ASSERT_THAT((std::vector{left.accepted, right.accepted}), ElementsAre(expected, expected));
      ASSERT_EQ(store.summary("orders").tally.accepted, std::ssize(expected));
    }
  }
}

TEST_F(OutboxTest, WaitsOutAFullDiskAndSavesDeadLettersWithThePosition) {
  store.full = true;
  add("a!c");
  left.answer();
  right.answer();
  outbox->pump(true);
  EXPECT_STREQ(outbox->trouble().value().error.what(), "The disk is full.");
  EXPECT_FALSE(outbox->can_save());
  store.full = false;
  finish();
  EXPECT_EQ(position(), "c");
  EXPECT_EQ(store.summary("orders").dead_letters, 1);
  EXPECT_EQ(left.accepted, "ac");
}

}  // namespace
}  // namespace rowcall::engine
