#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/descriptor.hpp"
#include "sink/broker/flights.hpp"
#include "sink/broker/options.hpp"

namespace rowcall::sink::broker {

/// One connection to a broker, for one thread at a time. It waits for the broker only to ask it a
/// question, as in `check`. What any method but `measure` throws ends the link: `bad_data` and
/// `bad_setup` then blame some message that is unanswered.
class Link {
 public:
  virtual ~Link() = default;

  /// As `Sink::check`.
  virtual std::string check(const std::optional<std::string>& destination,
                            const Deadline& deadline) = 0;

  /// The size that counts against the broker's limit. Throws `bad_data` or `bad_setup` if the
  /// message cannot be sent as it is.
  virtual std::size_t measure(const Outgoing& outgoing) const = 0;
  /// Whether `publish` may be called.
  virtual bool has_room() = 0;
  /// Takes a message that passed `measure`, and lasts until it is answered. Numbers count from 1.
  virtual void publish(const Outgoing& outgoing, std::uint64_t number) = 0;
  /// Sends what it can. Gives whether to call again once the socket has room.
  virtual bool flush() = 0;
  /// Passes on the answers that have come.
  virtual void receive(Flights& flights) = 0;
  /// Why the broker holds back its answers, if it has said so.
  virtual std::optional<Error> hindrance() const { return std::nullopt; }

  int socket() const { return socket_.get(); }
  /// Ends any call into the library that is waiting, on whichever thread.
  void interrupt() const;

 protected:
  /// Keeps a descriptor of its own, since the libraries close theirs at any time.
  void watch(int socket);
  /// Whether any of poll(2)'s `events`, or a failure, comes within `limit`.
  bool polls(short events, Duration limit = {}) const;

 private:
  Descriptor socket_;
};

struct Broker {
  Options options;
  /// Connects and logs in, blocking. It owns all that it uses.
  std::function<std::unique_ptr<Link>(const Options&, const Server&)> connect;
};

/// Connects to the first server that will have it. Neither library can be interrupted while it
/// connects, so that happens on a thread that is left to end by itself.
class Dialling {
 public:
  explicit Dialling(std::shared_ptr<const Broker> broker);
  ~Dialling() { abandoned_.request_stop(); }

  void wait(Duration limit) const { result_.wait_for(limit); }
  /// Null while it is under way. Throws why it failed.
  std::unique_ptr<Link> take();

 private:
  std::string_view name_;
  Deadline deadline_;
  std::stop_source abandoned_;
  std::future<std::unique_ptr<Link>> result_;
};

}  // namespace rowcall::sink::broker
