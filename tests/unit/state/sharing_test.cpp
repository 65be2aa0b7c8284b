#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "state/move.hpp"
#include "state/places.hpp"
#include "state/shared/allotment.hpp"
#include "state/shared/errand.hpp"
#include "state/shared/member.hpp"

namespace rowcall::state {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Commit step_to(const std::string& position) { return {.progress = Progress{"orders", position}}; }

class Sharing : public InPlace {
 protected:
  std::unique_ptr<Member> join() {
    return std::make_unique<Member>(
        database, Member::Listeners{[] {},
                                    [this](std::int64_t id, const std::string& request) {
                                      answer_errand(*database, id, request + " done");
                                    }});
  }

  std::unique_ptr<Store> store = place.open();
  std::shared_ptr<SharedDatabase> database =
      std::dynamic_pointer_cast<SharedDatabase>(store->backend());
};
INSTANTIATE_TEST_SUITE_P(In, Sharing, testing::ValuesIn(shared_places()), place_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Sharing);

TEST_P(Sharing, ASourceHasOneHolderUntilItIsReleasedOrItsHolderLeaves) {
  auto first = join();
  const auto second = join();
  EXPECT_EQ(first->claim({"a", "b"}).size(), 2);
  EXPECT_THAT(second->claim({"a", "b"}), IsEmpty());
  second->release({"a"});
  EXPECT_THAT(second->claim({"a"}), IsEmpty());
  first->release({"a"});
  EXPECT_THAT(second->claim({"a", "b"}), testing::ElementsAre(testing::Key("a")));
  first.reset();
  EXPECT_EQ(second->claim({"b"}).size(), 1);
}

TEST_P(Sharing, TheDatabaseRefusesAFormerHolderThatBelievesInItsLease) {
  const auto former = join();
  const auto successor = join();
  const std::int64_t fence = former->claim({"orders"}).at("orders")->fence();
  const auto believer = [&] {
    const auto term = std::make_shared<Term>();
    term->renew(now() + std::chrono::hours(1));
    return std::make_unique<Store>(std::make_shared<Tenure>(database, term, "orders", fence));
  };
  believer()->commit("orders", step_to("1"));
  former->release({"orders"});
  const auto refused = ThrowsMessage<Error>(HasSubstr("passed to another instance"));
  EXPECT_THAT([&] { believer()->commit("orders", step_to("2")); }, refused);
  Store(successor->claim({"orders"}).at("orders")).commit("orders", step_to("3"));
  EXPECT_THAT([&] { believer()->commit("orders", step_to("4")); }, refused);
  EXPECT_THAT([&] { believer()->commit("orders", {}); }, refused);
  EXPECT_THAT([&] { believer()->set_switch("orders", false); }, refused);
  EXPECT_THAT([&] { believer()->rename("other", "orders"); }, refused);
  EXPECT_EQ(store->progress("orders").position, "3");
}

TEST_P(Sharing, AnErrandIsAnsweredOrComesBackUntaken) {
  auto member = join();
  const std::int64_t id = member->id();
  EXPECT_EQ(Errand(*database, id, "this").await({}), "this done");
  member.reset();
  EXPECT_EQ(Errand(*database, id, "that").await({}), std::nullopt);
}

TEST_P(Sharing, AnErrandWhoseTakingWentUnheardIsCarriedOutOnce) {
  database->write([](Sql& sql) { sql.run("ALTER TABLE errands ALTER taken SET DEFAULT true"); });
  std::atomic<int> slow_ones = 0;
  const Member member(database, {[] {},
                                 [&](std::int64_t id, const std::string& request) {
                                   if (request == "slow") ++slow_ones;
                                   if (request == "quick") answer_errand(*database, id, "done");
                                 }});
  const Errand slow(*database, member.id(), "slow");
  const Deadline patience = Deadline().within(std::chrono::seconds(30));
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(Errand(*database, member.id(), "quick").await(patience), "done");
  EXPECT_EQ(slow_ones, 1);
}

TEST_P(Sharing, NobodyJoinsAStateFromANewerRelease) {
  database->write([](Sql& sql) { sql.run("UPDATE format SET version = version + 1"); });
  EXPECT_THAT([&] { join(); }, ThrowsMessage<Error>(HasSubstr("format version")));
  EXPECT_THAT(Roster::read(*database).instances, IsEmpty());
}

TEST_P(Sharing, CommitsWaitForTheDiskWhateverTheServersDefault) {
  std::vector<std::string> seen;
  database->write([&](Sql& sql) {
    sql.run("SELECT reset_val, setting FROM pg_settings WHERE name = 'synchronous_commit'", {},
            [&](const Row& row) { seen = {row.text(0), row.text(1)}; });
  });
  EXPECT_THAT(seen, testing::ElementsAre("off", "on"));
}

TEST_P(Sharing, AMoveTakesEverythingAndClosesTheFolder) {
  const Location folder("state", base);
  const auto old = folder.open();
  Commit commit = step_to("7");
  commit.progress->notes[-3] = Note{"head", std::make_shared<std::string>("body")};
  commit.parked = {{.id = {1, 1}}, {.id = {2, 2}, .content = "row"}, {.id = {3, 3}}};
  commit.polls = {{.error = "late"}};
  commit.ledger = "sent";
  old->commit("orders", commit);
  old->commit("orders", {.resolved = {1, 3}});
  old->set_switch("orders", false);
  old->edit({{"users", "ann", "admin"}});
  move_state(folder, place);

  const Summary summary = store->summary("orders", 5);
  EXPECT_EQ(summary.switched_on, false);
  EXPECT_EQ(summary.dead_letter_bytes, 3);
  EXPECT_EQ(summary.recent_polls.at(0).error, "late");
  EXPECT_EQ(store->progress("orders").position, "7");
  EXPECT_EQ(store->note_body("orders", -3), "body");
  EXPECT_EQ(store->ledger("orders"), "sent");
  EXPECT_EQ(store->dead_letters("orders", 0).at(0).number, 2);
  EXPECT_TRUE(store->edit({{"users", "ann", "viewer", 1}}, {{"users", 1}}));
  store->commit("new", {.parked = {{.id = {4, 4}}}});
  EXPECT_EQ(store->dead_letters("new", 0).at(0).number, 4);

  const auto closed = ThrowsMessage<Error>(HasSubstr("has been moved"));
  EXPECT_THAT([&] { folder.open(); }, closed);
  EXPECT_THAT([&] { folder.peek(); }, closed);
  EXPECT_THAT([&] { move_state(folder, place); }, closed);
}

TEST_P(Sharing, AMoveWhoseCommitFailsKeepsTheFolderClosedAndCanBeRepeated) {
  const Location folder("state", base);
  folder.open()->commit("orders", step_to("7"));
  database->write([](Sql& sql) {
    sql.run(
        "ALTER TABLE facts ADD CONSTRAINT fails FOREIGN KEY (name) REFERENCES shelves "
        "INITIALLY DEFERRED");
  });
  EXPECT_THAT([&] { move_state(folder, place); }, ThrowsMessage<Error>(HasSubstr("again")));
  EXPECT_THROW(folder.open(), Error);
  database->write([](Sql& sql) { sql.run("ALTER TABLE facts DROP CONSTRAINT fails"); });
  move_state(folder, place);
  EXPECT_EQ(store->progress("orders").position, "7");
}

/// Instances with any offers, and any leases.
Roster any_roster(bool same_offers) {
  Roster roster;
  const std::int64_t instances = *rc::gen::inRange(1, 6);
  for (std::int64_t id = 1; id <= instances; ++id) roster.instances[id].offer.running = true;
  for (int left = *rc::gen::inRange(0, 40); left > 0; --left) {
    const std::string source = std::to_string(left);
    for (auto& [id, instance] : roster.instances) {
      if (same_offers || *rc::gen::element(false, true)) instance.offer.sources.insert(source);
    }
    const std::int64_t owner = *rc::gen::inRange<std::int64_t>(0, instances + 1);
    if (owner > 0) roster.leases[source].owner = owner;
  }
  return roster;
}

RC_GTEST_PROP(Allotment, IsEvenAndTakesNothingFromOneThatThenGets, ()) {
  const Roster roster = any_roster(true);
  const auto shares = allot(roster);
  const std::size_t all = roster.instances.at(1).offer.sources.size();
  for (const auto& [id, share] : shares) {
    RC_ASSERT(share.size() >= all / shares.size());
    RC_ASSERT(share.size() <= (all + shares.size() - 1) / shares.size());
    std::size_t had = 0;
    std::size_t kept = 0;
    for (const auto& [source, lease] : roster.leases) {
      had += lease.owner == id ? 1 : 0;
      kept += lease.owner == id ? share.count(source) : 0;
    }
    RC_ASSERT(kept == std::min(had, share.size()));
  }
}

RC_GTEST_PROP(Allotment, GivesEachSourceToOneThatOffersItAndThenRests, ()) {
  Roster roster = any_roster(false);
  const auto shares = allot(roster);
  roster.leases.clear();
  for (const auto& [id, share] : shares) {
    for (const std::string& source : share) {
      RC_ASSERT(roster.instances.at(id).offer.sources.contains(source));
      RC_ASSERT(roster.leases.emplace(source, Lease{id}).second);
    }
  }
  for (const auto& [id, instance] : roster.instances) {
    for (const std::string& source : instance.offer.sources)
      RC_ASSERT(roster.leases.contains(source));
  }
  RC_ASSERT(allot(roster) == shares);
}

TEST(Allotment, LeavesAnExpiredInstanceItsShare) {
  const Offer offer{.running = true, .sources = {"a", "b"}};
  const Roster roster{{{1, {.expired = true, .offer = offer}}, {2, {.offer = offer}}},
                      {{"a", {1}}, {"b", {2}}}};
  EXPECT_THAT(allot(roster).at(1), testing::ElementsAre("a"));
}

}  // namespace
}  // namespace rowcall::state
