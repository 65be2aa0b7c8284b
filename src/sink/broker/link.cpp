#include "sink/broker/link.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <thread>

#include "sink/system_error.hpp"

namespace rowcall::sink::broker {
namespace {

std::unique_ptr<Link> connect_to_any(const Broker& broker, const std::stop_token& abandoned) {
  check_files(broker.options.tls);
  std::optional<Error> failure;
  for (const Server& server : broker.options.servers) {
    if (abandoned.stop_requested()) return nullptr;
    try {
      return broker.connect(broker.options, server);
    } catch (const Error& error) {
      // A server that refuses the login says more than one that is down.
      if (!failure || failure->kind() == ErrorKind::transient) failure = error;
    }
  }
  throw Error(*failure);
}

}  // namespace

void Link::interrupt() const { ::shutdown(socket(), SHUT_RDWR); }

void Link::watch(int socket) {
  socket_ = Descriptor(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
  if (socket_.get() < 0) throw system_error("keep", "a connection");
}

bool Link::polls(short events, Duration limit) const {
  pollfd watched{.fd = socket(), .events = events};
  return ::poll(&watched, 1, static_cast<int>(limit / std::chrono::milliseconds(1))) > 0;
}

Dialling::Dialling(std::shared_ptr<const Broker> broker)
    : name_(broker->options.flavour.name),
      // The libraries' own limits come first, but for a name's lookup and nats.c's TLS handshake.
      deadline_(Deadline().within(2 * broker->options.timeout * broker->options.servers.size())) {
  std::packaged_task task([broker = std::move(broker), abandoned = abandoned_.get_token()] {
    return connect_to_any(*broker, abandoned);
  });
  result_ = task.get_future();
  std::thread(std::move(task)).detach();
}

std::unique_ptr<Link> Dialling::take() {
  if (result_.wait_for(Duration::zero()) == std::future_status::ready) return result_.get();
  deadline_.check(name_);
  return nullptr;
}

}  // namespace rowcall::sink::broker
