#include "sink/http/webhook_signer.hpp"

#include <sodium.h>

#include <array>

#include "core/text.hpp"

namespace rowcall::sink {
namespace {

/// The HMAC-SHA256 of `parts`, one after another, as Base64.
std::string signature_of(const Secret& key, std::initializer_list<std::string_view> parts) {
  const auto bytes = [](const char* text) { return reinterpret_cast<const unsigned char*>(text); };
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes(key.reveal().data()), key.reveal().size());
  for (const std::string_view part : parts)
    crypto_auth_hmacsha256_update(&state, bytes(part.data()), part.size());
  std::array<unsigned char, crypto_auth_hmacsha256_BYTES> digest{};
  crypto_auth_hmacsha256_final(&state, digest.data());
  return base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace

WebhookSigner::WebhookSigner(const Settings& secrets) {
  constexpr std::string_view prefix = "whsec_";
  if (secrets.given && secrets.children.empty()) secrets.fail("`webhook_secrets` holds no secret.");
  for (const Settings& secret : secrets.children) {
    std::string_view text = secret.text;
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
    const Secret& key = keys_.emplace_back(from_base64(text).value_or(""));
    if (key.reveal().size() < 24 || key.reveal().size() > 64) {
      secret.fail(
          "A webhook secret must be whsec_ and then 24 to 64 bytes as Base64. To make one, run: "
          "echo whsec_$(openssl rand -base64 32)");
    }
  }
}

std::vector<http::Header> WebhookSigner::headers(std::string_view id, Time sent_at,
                                                 std::string_view body) const {
  if (keys_.empty()) return {};
  const std::string seconds = std::to_string(sent_at.time_since_epoch() / std::chrono::seconds(1));
  std::vector<std::string> signatures;
  for (const Secret& key : keys_)
    signatures.push_back("v1," + signature_of(key, {id, ".", seconds, ".", body}));
  return {{"webhook-id", std::string(id)},
          {"webhook-timestamp", seconds},
          {"webhook-signature", join(signatures, " ")}};
}

}  // namespace rowcall::sink
