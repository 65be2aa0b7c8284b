#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "http/options.hpp"
#include "http/request.hpp"

namespace rowcall::http {

/// Makes requests over connections that it keeps open. It verifies TLS and follows no redirect.
/// A request that fails says so in its Response; a call throws only when its deadline passes or
/// is cancelled. One that is refused an OAuth2 token with 401 is sent once more, with a new token.
/// For one thread at a time. Making one is cheap and reaches nothing.
class Client {
 public:
  explicit Client(Options options);
  /// From a group that holds the `client_settings`. Throws UsageError.
  explicit Client(const Settings& group) : Client(Options(group)) {}

  Response perform(const Request& request, const Deadline& deadline);

  /// Keeps up to `parallel` requests going, and gives the answers in the order of `requests`.
  /// After a failure that all would meet it starts no more, and those left get the same one.
  std::vector<Response> perform_all(std::span<const Request> requests, std::size_t parallel,
                                    const Deadline& deadline);

  /// Given the answer to a strand's last request, or null at first, gives its next request, or null
  /// to end it. That request must last until its answer has been given.
  using Turn = std::function<const Request*(std::size_t strand, Response* answer)>;

  /// Runs `strands` series of requests side by side, each with one request at a time.
  void converse(std::size_t strands, const Turn& turn, const Deadline& deadline);

  /// Connects to the server of `url`, with TLS if it has that, and sends it nothing. With OAuth2 it
  /// gets a token first. Throws Error.
  void reach(const std::string& url, const Deadline& deadline);

 private:
  struct Strand;

  /// Gives false, with the failure in the strand's response, if its request cannot be sent.
  bool start(Strand& strand, const Deadline& deadline);
  /// Gives whether the strand's request is under way again, with a new token.
  bool start_again(Strand& strand, const Deadline& deadline);

  Options options_;
  /// libcurl's multi handle, which holds the connections.
  std::unique_ptr<void, void (*)(void*)> multi_;
};

}  // namespace rowcall::http
