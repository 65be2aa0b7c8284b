#pragma once

#include <cstdint>
#include <list>
#include <memory>

#include "api/http.hpp"
#include "auth/console_setting.hpp"
#include "core/descriptor.hpp"

namespace rowcall::api {

/// Speaks HTTP and TLS, with a thread for each connection. Only its source file knows the library.
class HttpServer {
 public:
  /// Takes the port, but answers nobody yet. Throws Error.
  explicit HttpServer(const auth::ConsoleOptions& options);
  /// Waits for the answers that are under way.
  ~HttpServer();

  /// What the system chose, if the options say 0.
  std::uint16_t port() const { return port_; }

  /// Serves new connections with the certificate as it is now, while those of an earlier call run
  /// to their end. If that throws Error, the earlier one goes on.
  void serve(const auth::ConsoleOptions& options, const Receiver& receiver);

 private:
  class Daemon;

  Descriptor socket_;
  std::uint16_t port_ = 0;
  /// Only the last takes connections.
  std::list<std::unique_ptr<Daemon>> daemons_;
};

}  // namespace rowcall::api
