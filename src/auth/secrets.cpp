#include "auth/secrets.hpp"

#include <sodium.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "auth/refusal.hpp"
#include "core/json_text.hpp"

namespace rowcall::auth {
namespace {

using Bits = std::array<unsigned char, 32>;

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  if (!started) throw Error(ErrorKind::bad_setup, "libsodium could not start.");
}

std::string hex_of(const Bits& bits) {
  std::array<char, 2 * sizeof(Bits) + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), bits.data(), bits.size());
}

std::string argon2id(const std::string& password) {
  constexpr unsigned passes = 3;
  constexpr std::size_t memory = std::size_t{32} << 20U;
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str_alg(hash.data(), password.data(), password.size(), passes, memory,
                            crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw Error(ErrorKind::transient, "There is no memory left to hash a password.");
  }
  return hash.data();
}

}  // namespace

Secret random_code() {
  start_sodium();
  Bits bits{};
  randombytes_buf(bits.data(), bits.size());
  return Secret(hex_of(bits));
}

std::string digest(std::string_view text) {
  start_sodium();
  Bits bits{};
  crypto_generichash(bits.data(), bits.size(), reinterpret_cast<const unsigned char*>(text.data()),
                     text.size(), nullptr, 0);
  return hex_of(bits);
}

bool same_secret(std::string_view left, std::string_view right) {
  return left.size() == right.size() && sodium_memcmp(left.data(), right.data(), left.size()) == 0;
}

Hasher::Hasher() {
  constexpr int most_waiting = 16;
  static std::mutex turn;
  static std::atomic<int> waiting = 0;
  start_sodium();
  if (++waiting <= most_waiting) turn_ = std::unique_lock(turn);
  --waiting;
  if (!turn_) throw Refusal(Refusal::busy, "Too many are logging in at once. Try again shortly.");
}

std::string Hasher::hash(const Secret& password) const {
  const std::string& text = password.reveal();
  const auto characters =
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
  if (!is_utf8(text) || characters < 12 || characters > 1024) {
    throw UsageError("A password must be a text of 12 to 1,024 characters.");
  }
  return argon2id(text);
}

bool Hasher::matches(const std::string& hash, const Secret& password) const {
  const std::string& text = password.reveal();
  if (!hash.empty()) return crypto_pwhash_str_verify(hash.c_str(), text.data(), text.size()) == 0;
  argon2id(text);
  return false;
}

}  // namespace rowcall::auth
