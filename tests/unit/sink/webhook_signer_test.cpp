#include "sink/http/webhook_signer.hpp"

#include <gtest/gtest.h>

namespace rowcall::sink {
namespace {

TEST(WebhookSigner, GivesAKnownSignature) {
  const WebhookSigner signer(
      {.given = true,
       .children = {{.text = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="}}});
  const auto headers =
      signer.headers("evt_1", Time(std::chrono::milliseconds(1'700'000'000'999)), R"({"id":1})");
  ASSERT_EQ(headers.size(), 3);
  EXPECT_EQ(headers[0].value, "evt_1");
  EXPECT_EQ(headers[1].value, "1700000000");
  EXPECT_EQ(headers[2].value, "v1,l2hypJ/AX+acxA12bsp4eMZ1SbmkZz0zgc6C/bjneDQ=");
}

}  // namespace
}  // namespace rowcall::sink
