#include <gmock/gmock.h>

#include <thread>

#include "core/error.hpp"
#include "state/places.hpp"

namespace rowcall::state {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Documents : public InPlace {
 protected:
  std::vector<std::string> keys(const Listing& listing = {}) const {
    std::vector<std::string> found;
    for (const Document& each : store->documents("users", listing)) found.push_back(each.key);
    return found;
  }

  std::unique_ptr<Store> store = place.open();
};
INSTANTIATE_TEST_SUITE_P(In, Documents, testing::ValuesIn(places()), place_name);

TEST_P(Documents, AreListedInTheOrderOfTheirBytes) {
  for (const char* key : {"b", "\xFF", "a", "B"}) store->edit({{"users", key, ""}});
  store->edit({{"tokens", "c", ""}});
  EXPECT_THAT(keys(), ElementsAre("B", "a", "b", "\xFF"));
  EXPECT_THAT(keys({.after = "B", .most = 2}), ElementsAre("a", "b"));
  EXPECT_THAT(keys({.backwards = true, .most = 2}), ElementsAre("\xFF", "b"));
  EXPECT_THAT(keys({.after = "b", .backwards = true}), ElementsAre("a", "B"));
}

TEST_P(Documents, AreEditedAllOrNothing) {
  ASSERT_TRUE(store->edit({{"users", "ann", "1", 0}}));
  const std::int64_t version = store->document("users", "ann")->version;
  EXPECT_FALSE(store->edit({{"users", "bob", "1"}, {"users", "ann", "2", 0}}));
  EXPECT_FALSE(store->edit({{"users", "bob", "1"}}, {{"tokens", 1}}));
  EXPECT_THAT(keys(), ElementsAre("ann"));
  EXPECT_EQ(store->shelf_versions(), (ShelfVersions{{"users", version}}));

  EXPECT_TRUE(store->edit({{"users", "bob", "1"}, {"users", "ann", std::nullopt, version}},
                          {{"tokens", 0}, {"users", version}}));
  EXPECT_THAT(keys(), ElementsAre("bob"));
  EXPECT_GT(store->shelf_version("users"), version);
}

TEST_P(Documents, ADocumentThatIsMadeAgainHasANewVersion) {
  store->edit({{"users", "ann", "1"}});
  const std::int64_t version = store->document("users", "ann")->version;
  store->edit({{"users", "ann", std::nullopt}});
  store->edit({{"users", "ann", "1"}});
  EXPECT_FALSE(store->edit({{"users", "ann", "2", version}}));
}

TEST_P(Documents, AKeyMustHaveASensibleLength) {
  EXPECT_THROW(store->edit({{"users", "", "1"}}), UsageError);
  EXPECT_THROW(store->edit({{"users", std::string(longest_key + 1, 'k'), "1"}}), UsageError);
  EXPECT_THAT(keys(), IsEmpty());
  EXPECT_TRUE(store->edit({{"users", std::string(longest_key, 'k'), "1"}}));
}

TEST_P(Documents, RacingEditorsLoseNoUpdate) {
  store->edit({{"users", "count", ""}});
  std::vector<std::jthread> editors(4);
  for (std::jthread& editor : editors) {
    editor = std::jthread([&] {
      for (int made = 0; made < 10;) {
        const Document seen = *store->document("users", "count");
        made += store->edit({{"users", "count", seen.value + "+", seen.version}}) ? 1 : 0;
      }
    });
  }
  editors.clear();
  EXPECT_EQ(store->document("users", "count")->value, std::string(40, '+'));
}

}  // namespace
}  // namespace rowcall::state
