#include "core/confidential.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace rowcall {
namespace {

TEST(Confidential, NoTextGetsOutOfItsMarks) {
  EXPECT_TRUE(rc::check([] {
    // The bytes of both marks, so that whole and broken ones come up.
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("‹›a")));
    RC_ASSERT(concealed("A " + confidential(confidential(text) + text) + ".") == "A ‹hidden›.");
  }));
}

TEST(Confidential, StaysHiddenWhenItsEndIsCutOff) {
  EXPECT_EQ(concealed("A ‹b›, and ‹c d"), "A ‹hidden›, and ‹hidden›");
}

TEST(Confidential, IsRevealedAsItWas) { EXPECT_EQ(revealed("A " + confidential("é")), "A é"); }

TEST(Confidential, MarksAPositionOnlyIfItHoldsText) {
  EXPECT_EQ(confidential(Tuple{{Type::date, "2024-03-31"}, Datum::of(7)}), "2024-03-31, 7");
  EXPECT_EQ(confidential(Tuple{Datum::of(7), Datum::of_text("Ada")}), "‹7, Ada›");
}

}  // namespace
}  // namespace rowcall
