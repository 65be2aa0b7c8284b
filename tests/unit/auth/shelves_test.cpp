#include <fmt/core.h>
#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "auth/login.hpp"
#include "auth/perishable.hpp"
#include "auth/refusal.hpp"
#include "auth/secrets.hpp"
#include "state/sqlite_store.hpp"

namespace rowcall::auth {
namespace {

using namespace std::chrono_literals;

TEST(Perishable, WhatHasExpiredDoesNotPileUp) {
  const auto store = state::temporary_store();
  store->edit({Perishable(*store, "shelf", "alive").replacement("kept", calendar_now() + 1h)});
  for (int number = 0; number < 500; ++number) {
    const Perishable entry(*store, "shelf", std::to_string(number));
    entry.tidy();
    ASSERT_TRUE(store->edit({entry.replacement("gone", calendar_now() - 1s)}));
  }
  EXPECT_LT(store->documents("shelf").size(), 30U);
  EXPECT_EQ(Perishable(*store, "shelf", "alive").value(), "kept");
  EXPECT_EQ(Perishable(*store, "shelf", "499").value(), std::nullopt);
}

TEST(Audit, OnlyOldEntriesGo) {
  const auto store = state::temporary_store();
  const auto key = [](int days) {
    const Time time = calendar_now() - std::chrono::days(days);
    return fmt::format("{:016x}", time.time_since_epoch().count());
  };
  const std::string kept = key(399);
  store->edit({{"audit", key(401), "old"}, {"audit", kept, "young"}});
  Actor{*store, "user ada"}.commit({"login", "ada"});
  const auto left = store->documents("audit");
  ASSERT_EQ(left.size(), 2U);
  EXPECT_EQ(left.front().key, kept);
}

TEST(Login, GuessesFromManyAddressesAreLimited) {
  const auto store = state::temporary_store();
  const Secret right("correct horse battery");
  add_user({*store, "test"}, "ada", Role::admin, right);
  for (int guess = 0; guess < 50; ++guess) {
    const std::string network = fmt::format("2001:db8:{}::", guess / 5);
    EXPECT_FALSE(try_password(*store, "ada", Secret("wrong"), network + std::to_string(guess)));
    if (guess % 5 < 4) continue;
    EXPECT_THROW(try_password(*store, "ada", right, network + "ffff"), Refusal);
  }
  EXPECT_THROW(try_password(*store, "ada", right, "192.0.2.1"), Refusal);
}

TEST(Login, SixteenWaitAndTheNextIsRefused) {
  std::atomic<int> refused = 0;
  {
    std::vector<std::jthread> logins(17);
    const Hasher busy;
    for (std::jthread& login : logins) {
      login = std::jthread([&] {
        try {
          const Hasher turn;
        } catch (const Refusal&) {
          ++refused;
          refused.notify_one();
        }
      });
    }
    refused.wait(0);
  }
  EXPECT_EQ(refused, 1);
}

}  // namespace
}  // namespace rowcall::auth
