#include "auth/sessions.hpp"

#include "auth/perishable.hpp"
#include "auth/secrets.hpp"
#include "core/packing.hpp"

namespace rowcall::auth {
namespace {

constexpr const char* session_shelf = "sessions";

}  // namespace

Secret Sessions::open(const User& user, const std::string& address) const {
  Secret cookie = random_code();
  const Perishable session(store, session_shelf, cookie.reveal());
  session.tidy();
  const Time opened = calendar_now();
  const std::string value =
      Packer().text(user.name).text(digest(user.password_hash)).time(opened).take();
  Actor{store, "user " + user.name}.commit({"login", user.name, "from " + address},
                                           {session.replacement(value, opened + idle)});
  return cookie;
}

std::optional<User> Sessions::resume(const Secret& cookie) const {
  const Perishable session(store, session_shelf, cookie.reveal());
  if (!session.value()) return std::nullopt;
  Unpacker in(*session.value());
  std::optional<User> user = find_user(store, std::string(in.text()));
  const Time moment = calendar_now();
  if (!user || in.text() != digest(user->password_hash) || moment >= in.time() + limit)
    return std::nullopt;
  // Only now and then, since each write waits for the disk, as a source's does.
  if (moment + idle - session.expires() > idle / 20)
    store.edit({session.replacement(*session.value(), moment + idle)});
  return user;
}

void Sessions::close(const Secret& cookie) const {
  state::Edit removal = Perishable(store, session_shelf, cookie.reveal()).removal();
  removal.if_version.reset();
  store.edit({removal});
}

std::string Sessions::csrf_token(const Secret& cookie) { return digest("csrf " + cookie.reveal()); }

}  // namespace rowcall::auth
