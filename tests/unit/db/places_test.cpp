#include "db/places.hpp"

#include <gtest/gtest.h>

#include <future>
#include <thread>
#include <vector>

namespace rowcall::db {
namespace {

using enum Places::Use;

const Deadline at_once = Deadline().within({});

/// One visit, in which it takes a place and keeps that, if it gets one.
std::optional<Places::Place> visit(Places& places, Borrower& borrower, Places::Use use = brief,
                                   const std::stop_source& eviction = {}) {
  const Borrower::Visit visit(borrower, eviction);
  const auto place = places.take(use, at_once);
  if (place) places.begin_use(*place);
  return place;
}

void strike(Borrower& borrower) {
  Places places(1);
  const Borrower::Visit visit(borrower, {});
  const Places::Place place = *places.take(brief, {});
  places.begin_use(place);
  std::this_thread::sleep_for(Places::quick + std::chrono::milliseconds(1));
  places.give_back(place);
}

TEST(Places, SlowBorrowersKeepToTheirShareAndOneMoreIsOnTrial) {
  std::vector<Borrower> slow(4);
  {
    std::vector<std::jthread> strikes;
    for (Borrower& borrower : slow) {
      strikes.emplace_back([&borrower] {
        strike(borrower);
        strike(borrower);
      });
    }
  }
  Places places(4);
  EXPECT_TRUE(visit(places, slow[0]));
  EXPECT_TRUE(visit(places, slow[1]));
  EXPECT_FALSE(visit(places, slow[2]));
  EXPECT_FALSE(visit(places, slow[3]));
  // Having been refused, they are on trial.
  EXPECT_TRUE(visit(places, slow[2]));
  EXPECT_FALSE(visit(places, slow[3]));
  Borrower healthy;
  EXPECT_TRUE(visit(places, healthy));
}

TEST(Places, AWaiterEvictsTheYoungestThatIsSafeToRepeat) {
  Places places(3);
  std::vector<Borrower> borrowers(3);
  const std::vector<std::stop_source> stops(3);
  visit(places, borrowers[0], brief, stops[0]);
  const Places::Place victim = *visit(places, borrowers[1], brief, stops[1]);
  visit(places, borrowers[2], lasting, stops[2]);
  std::promise<void> evicted;
  const std::stop_callback notice(stops[1].get_token(), [&] { evicted.set_value(); });

  auto waiter = std::async(std::launch::async, [&] { return places.take(brief, {}).has_value(); });
  evicted.get_future().wait();
  EXPECT_EQ(places.load().waiting, 1);
  places.give_back(victim);
  EXPECT_TRUE(waiter.get());
  EXPECT_FALSE(stops[0].stop_requested());
  EXPECT_FALSE(stops[2].stop_requested());
}

}  // namespace
}  // namespace rowcall::db
