#pragma once

#include <memory>
#include <string>

#include "engine/watching/metrics.hpp"

namespace rowcall::api {

class HttpServer;
struct Site;

/// Serves the console's pages, the API, `/metrics`, `/healthz` and `/readyz`, if the supervisor's
/// settings have a `console`.
class Server {
 public:
  /// The supervisor and the monitor must outlive it. Throws Error.
  Server(engine::Supervisor& supervisor, const engine::Monitor& monitor);
  /// Also asks the supervisor to stop, since a request may be waiting for a long poll.
  ~Server();

  /// Empty if nothing is served.
  const std::string& url() const { return url_; }

  /// Takes up the supervisor's present settings, and a renewed certificate. If it cannot, it logs
  /// why, and the old ones go on.
  void reload();

 private:
  void serve();

  std::unique_ptr<Site> site_;
  /// The `listen` setting that `http_` was made for.
  std::string listen_;
  std::string url_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace rowcall::api
