#include "auth/login.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>

#include "auth/perishable.hpp"
#include "auth/refusal.hpp"
#include "auth/secrets.hpp"
#include "core/packing.hpp"
#include "core/text.hpp"

namespace rowcall::auth {
namespace {

constexpr const char* failure_shelf = "login failures";

/// One subscriber has a whole /64 of IPv6.
std::string network_of(const std::string& address) {
  in6_addr six{};
  if (::inet_pton(AF_INET6, address.c_str(), &six) != 1 || IN6_IS_ADDR_V4MAPPED(&six))
    return address;
  return {reinterpret_cast<const char*>(&six), 8};
}

/// The failures of one kind since the first of them.
struct Quota {
  std::string name;
  int most = 0;

  void check(state::Store& store) const {
    const Perishable failures(store, failure_shelf, name);
    if (count(failures) < most) return;
    const auto wait = std::chrono::ceil<std::chrono::minutes>(failures.expires() - calendar_now());
    throw Refusal(Refusal::too_many, fmt::format("Too many logins have failed. Try again in {}.",
                                                 counted(wait.count(), "minute")));
  }

  state::Edit one_more(state::Store& store) const {
    const Perishable failures(store, failure_shelf, name);
    if (failures.value())
      return failures.replacement(std::to_string(count(failures) + 1), failures.expires());
    failures.tidy();
    return failures.replacement("1", calendar_now() + std::chrono::minutes(15));
  }

  static int count(const Perishable& failures) { return std::stoi(failures.value().value_or("0")); }
};

}  // namespace

std::optional<User> try_password(state::Store& store, const std::string& name,
                                 const Secret& password, const std::string& address) {
  std::optional<User> user = find_user(store, name);
  const std::string hash = user ? user->password_hash : "";
  // With the hash in it, a new password lifts the bar.
  const std::string account = Packer().text(name).text(hash).take();
  const std::string network = network_of(address);
  const std::array<Quota, 3> quotas{
      {{"both " + account + network, 5}, {"from " + network, 30}, {"for " + account, 50}}};

  for (const Quota& quota : quotas) quota.check(store);
  const Hasher hasher;
  // Those who had the turn meanwhile may have used them up.
  for (const Quota& quota : quotas) quota.check(store);
  if (hasher.matches(hash, password)) {
    const Perishable slips(store, failure_shelf, quotas.front().name);
    if (slips.value()) store.edit({slips.removal()});
    return user;
  }

  // An unknown name may be a password in the wrong field.
  const Deed deed{"login.fail", user ? name : "an unknown name", "from " + address};
  for (;;) {
    std::vector<state::Edit> edits;
    for (const Quota& quota : quotas) edits.push_back(quota.one_more(store));
    if (Actor{store, "anonymous"}.commit(deed, std::move(edits))) return std::nullopt;
  }
}

}  // namespace rowcall::auth
