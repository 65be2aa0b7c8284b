#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <thread>

#include "core/error.hpp"
#include "state/backend.hpp"
#include "state/places.hpp"
#include "state/schema.hpp"
#include "state/sqlite_store.hpp"

namespace rowcall::state {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Progress at(const std::string& position) { return {"orders by id", position, position}; }

Note note(const std::string& text) { return {text, std::make_shared<std::string>(text + "!")}; }

DeadLetter letter(std::uint64_t row, const std::string& sink = "") {
  return {.id = {~row, row}, .sink = sink, .reason = "Bad.", .locator = std::to_string(row)};
}

std::vector<std::int64_t> letter_numbers(Store& store, const std::string& source = "orders") {
  std::vector<std::int64_t> numbers;
  std::int64_t bytes = 0;
  for (const DeadLetter& each : store.dead_letters(source, 0)) {
    numbers.push_back(each.number);
    bytes += each.bytes();
  }
  EXPECT_EQ(store.summary(source).dead_letter_bytes, bytes);
  EXPECT_EQ(store.summary(source).dead_letters, std::ssize(numbers));
  return numbers;
}

std::map<std::int64_t, std::string> notes_of(Store& store) {
  std::map<std::int64_t, std::string> notes;
  for (const auto& [key, saved] : store.progress("orders").notes) {
    notes[key] = saved->head + store.note_body("orders", key);
  }
  return notes;
}

class Stores : public InPlace {};
INSTANTIATE_TEST_SUITE_P(In, Stores, testing::ValuesIn(places()), place_name);

TEST_P(Stores, AWriterThatFailsUndoesOnlyItsOwnWork) {
  constexpr int writers = 16;
  constexpr int writes = 30;
  const auto store = place.open();
  const auto write = [&](const std::string& name, bool fails) {
    store->backend()->write([&](Sql& sql) {
      sql.run("INSERT INTO facts VALUES ($1, $2)", {name, fails ? "undone" : "kept"});
      sql.wait();
      if (fails) throw Error(ErrorKind::bad_data, "No.");
    });
  };
  std::vector<std::jthread> threads;
  threads.reserve(writers);
  for (int writer = 0; writer < writers; ++writer) {
    threads.emplace_back([&, writer] {
      for (int number = 0; number < writes; ++number) {
        const std::string name = std::to_string(writer * writes + number);
        EXPECT_NO_THROW(write(name, false));
        EXPECT_THROW(write(name + '!', true), Error);
      }
    });
  }
  threads.clear();

  std::int64_t kept = 0;
  std::int64_t undone = 0;
  place.open()->backend()->read([&](Sql& sql) {
    sql.run("SELECT count(*) FROM facts WHERE value = 'kept'", {}, into(kept));
    sql.run("SELECT count(*) FROM facts WHERE value = 'undone'", {}, into(undone));
  });
  EXPECT_EQ(kept, writers * writes);
  EXPECT_EQ(undone, 0);
}

TEST_P(Stores, KeepsAllThatWasCommitted) {
  const std::string bytes("\0\xFF\n", 3);
  const Tally tally{1, 2, 3, 4, 5, std::int64_t{1} << 40U};
  DeadLetter parked = letter(7, "events");
  parked.content = bytes;
  place.open()->commit("orders", {.progress = Progress{"orders by id", bytes, "7"},
                                  .parked = {parked},
                                  .tally = tally,
                                  .ledger = bytes + "ledger",
                                  .status = bytes + "status"});

  const auto store = place.open();
  EXPECT_EQ(store->progress("orders").position, bytes);
  EXPECT_EQ(store->ledger("orders"), bytes + "ledger");
  EXPECT_EQ(store->summary("orders").status, bytes + "status");
  EXPECT_EQ(store->summary("orders").tally, tally);
  EXPECT_THAT(store->sources_of("orders by id"), ElementsAre("orders"));
  const DeadLetter read = store->dead_letters("orders", 0).at(0);
  EXPECT_EQ(std::tie(read.id, read.sink, read.content), std::tie(parked.id, parked.sink, bytes));
  EXPECT_EQ(store->progress("other").position, "");
}

TEST_P(Stores, PeekingAndCopyingChangeNothing) {
  EXPECT_EQ(place.peek()->progress("orders").position, "");
  EXPECT_FALSE(is_made());

  const auto store = place.open();
  store->commit("orders", {.progress = at("1")});
  EXPECT_THROW(place.peek()->commit("orders", {.progress = at("2")}), Error);
  const auto copy = place.copy();
  copy->rename("orders", "sales");
  EXPECT_EQ(copy->progress("sales").position, "1");
  EXPECT_EQ(place.peek()->progress("orders").position, "1");
}

TEST_P(Stores, ParksARowOnceForEachSinkAndNeverReusesANumber) {
  const auto store = place.open();
  store->commit("orders", {.parked = {letter(1, "a"), letter(1, "b"), letter(2)}});
  store->commit("orders", {.resolved = {1, 3}, .parked = {letter(1, "a")}});
  EXPECT_THAT(letter_numbers(*store), ElementsAre(1, 2));

  store->commit("other", {.revived = {"1"}, .resolved = {1, 2}});
  EXPECT_THAT(letter_numbers(*store), ElementsAre(1, 2));
  store->commit("orders", {.revived = {"1"}, .parked = {letter(1, "a")}});
  EXPECT_THAT(letter_numbers(*store), ElementsAre(testing::Gt(3)));
}

TEST_P(Stores, KeepsOnlyTheNewestPolls) {
  const auto store = place.open();
  for (std::int64_t rows = 1; rows <= 250; rows += 2) {
    store->commit("orders", {.polls = {{.tally = {.rows = rows}}, {.tally = {.rows = rows + 1}}}});
  }
  const std::vector<PollRecord> polls = store->polls("orders", 1000);
  ASSERT_EQ(std::ssize(polls), Store::kept_polls);
  EXPECT_EQ(polls.front().tally.rows, 250);
  EXPECT_EQ(polls.back().tally.rows, 151);
}

TEST_P(Stores, RenamingMovesEverything) {
  const auto store = place.open();
  store->commit("orders", {.progress = at("9"), .parked = {letter(1)}, .ledger = "sent"});
  store->set_switch("orders", false);
  store->commit("sales", {.parked = {letter(2)}});
  store->rename("orders", "sales");
  store->rename("orders", "sales");
  EXPECT_EQ(store->summary("sales").read_up_to, "9");
  EXPECT_EQ(store->summary("sales").switched_on, false);
  EXPECT_EQ(store->ledger("sales"), "sent");
  EXPECT_THAT(letter_numbers(*store, "sales"), ElementsAre(1));
  EXPECT_THAT(letter_numbers(*store), IsEmpty());
}

TEST_P(Stores, TextMayHoldAnyBytes) {
  const std::string odd("'\\$1\0\xFF", 6);
  DeadLetter parked = letter(1);
  parked.reason = parked.reference = odd;
  // Longer than PostgreSQL would index, even compressed.
  for (std::uint64_t i = 0; i < 1000; ++i) parked.locator += Hash{}.with(i).hex();
  const auto store = place.open();
  store->commit(
      "it's $1",
      {.progress = Progress{odd, odd, odd}, .parked = {parked}, .polls = {{.error = odd}}});
  const Summary summary = store->summary("it's $1", 1);
  const DeadLetter read = store->dead_letters("it's $1", 0).at(0);
  EXPECT_THAT((std::vector{summary.identity, *summary.read_up_to, summary.recent_polls.at(0).error,
                           read.reason, read.reference}),
              testing::Each(odd));
  store->commit("it's $1", {.revived = {parked.locator}});
  EXPECT_THAT(letter_numbers(*store, "it's $1"), IsEmpty());
}

TEST_P(Stores, DeadLettersComeInPagesOfBoundedSize) {
  const auto store = place.open();
  Commit commit;
  for (std::uint64_t row = 0; row < 1200; ++row) commit.parked.push_back(letter(row));
  for (std::size_t row = 0; row < 3; ++row) commit.parked[row].content.assign(1'500'000, 'x');
  store->commit("orders", commit);
  std::vector<std::size_t> sizes;
  std::vector<DeadLetter> page;
  for (std::int64_t after = 0; !(page = store->dead_letters("orders", after)).empty();) {
    sizes.push_back(page.size());
    after = page.back().number;
  }
  EXPECT_THAT(sizes, ElementsAre(2, 1000, 198));
}

TEST_P(Stores, GivesAllSummariesAtOnce) {
  const auto store = place.open();
  store->commit("a", {.polls = {{.error = "1"}, {.error = "2"}, {.error = "3"}}});
  store->set_switch("b", true);
  const auto all = store->summaries(2);
  ASSERT_EQ(all.size(), 2);
  EXPECT_THAT(all.at("a").recent_polls, ElementsAre(testing::Field(&PollRecord::error, "3"),
                                                    testing::Field(&PollRecord::error, "2")));
  EXPECT_EQ(all.at("a").switched_on, std::nullopt);
  EXPECT_EQ(all.at("b").switched_on, true);
}

/// Saves, and then fails as if the answer had been lost.
struct LosingAnswers final : Backend {
  void read(const Work& work) override { real->read(work); }
  void write(const Work& work) override {
    real->write(work);
    if (loses) throw Error(ErrorKind::transient, "The connection was lost.");
  }

  std::shared_ptr<Backend> real;
  bool loses = true;
};

TEST_P(Stores, ACommitThatIsRepeatedAfterALostAnswerCountsOnce) {
  const auto network = std::make_shared<LosingAnswers>();
  network->real = place.open()->backend();
  Store store(network);
  Commit commit{.parked = {letter(1)}, .tally = {.rows = 5}, .polls = {{}}};
  EXPECT_THROW(store.commit("orders", commit), Error);
  EXPECT_THROW(store.commit("orders", commit), Error);
  network->loses = false;
  commit.tally.rows += 2;
  store.commit("orders", commit);
  store.commit("orders", {.tally = {.rows = 10}});
  EXPECT_EQ(store.summary("orders").tally.rows, 17);
  EXPECT_EQ(store.polls("orders", 10).size(), 1);
  EXPECT_THAT(letter_numbers(store), ElementsAre(1));
}

TEST_P(Stores, AWriteThatFailsChangesNothing) {
  const auto store = place.open();
  store->commit("orders", {.progress = at("1")});
  const auto fails = [](Sql& sql) {
    sql.run("DELETE FROM sources");
    sql.run("INSERT INTO shelves VALUES ('a', NULL)");
  };
  EXPECT_THROW(store->backend()->write(fails), Error);
  EXPECT_EQ(store->progress("orders").position, "1");
}

TEST_P(Stores, AStateFromANewerReleaseIsRefusedUntouched) {
  const auto store = place.open();
  store->commit("orders", {.progress = at("1")});
  const std::string newer = std::to_string(migrations.size() + 1);
  store->backend()->write([&](Sql& sql) {
    sql.run((place.is_shared() ? "UPDATE format SET version = " : "PRAGMA user_version = ") +
            newer);
  });
  for (const auto way : {&Location::open, &Location::peek, &Location::copy, &Location::open}) {
    EXPECT_THAT([&] { (place.*way)(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("format version " + newer)));
  }
  EXPECT_EQ(store->progress("orders").position, "1");
}

RC_GTEST_PROP(Store, StepsSavedTogetherEqualStepsSavedApart, ()) {
  const auto apart = temporary_store();
  const auto together = temporary_store();
  Progress gathered = at("0");
  gathered.notes = {{0, note("first")}, {1, note("first")}};
  for (Store* store : {apart.get(), together.get()})
    store->commit("orders", {.progress = gathered});
  gathered = at("0");

  for (int steps = *rc::gen::inRange(1, 8); steps > 0; --steps) {
    Progress step = at(std::to_string(steps));
    step.drop_notes = *rc::gen::element(false, false, true);
    step.notes[*rc::gen::element(0, 1, 2)] =
        *rc::gen::element(false, true) ? std::optional(note(step.position)) : std::nullopt;
    apart->commit("orders", {.progress = step});
    gathered.append(step);
  }
  together->commit("orders", {.progress = gathered});
  RC_ASSERT(notes_of(*together) == notes_of(*apart));
  RC_ASSERT(together->progress("orders").position == "1");
}

}  // namespace
}  // namespace rowcall::state
