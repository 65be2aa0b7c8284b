#include "cli/holder.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <future>
#include <list>

#include "api/operations.hpp"

namespace rowcall::cli {

using engine::Json;

Holder::Holder(const StateFolder& folder, const engine::Setup& setup)
    : folder_(folder),
      config_(setup.file()),
      supervisor_(setup, setup.state().open()),
      socket_(LineSocket::listen(folder.descriptor())),
      server_([this] { serve(); }) {}

Holder::~Holder() {
  LineSocket::remove(folder_.descriptor());
  supervisor_.request_stop();
  socket_.shut_down();
  server_.join();
}

void Holder::serve() {
  struct Caller {
    LineSocket socket;
    std::future<void> answered;
  };
  std::list<Caller> callers;
  while (std::optional<LineSocket> socket = socket_.accept()) {
    callers.remove_if([](const Caller& caller) {
      return caller.answered.wait_for(Duration{}) == std::future_status::ready;
    });
    Caller& caller = callers.emplace_back(std::move(*socket));
    caller.answered = std::async(std::launch::async, [this, &caller] {
      if (const auto call = caller.socket.receive()) caller.socket.send(line_of(answer(*call)));
    });
  }
  for (const Caller& caller : callers) caller.socket.shut_down();
}

Json Holder::answer(const std::string& call) {
  try {
    const Json parsed = Json::parse(call);
    const Json& request = parsed.at("request");
    std::error_code ignored;
    const bool same_config =
        std::filesystem::equivalent(parsed.at("config").get<std::string>(), config_, ignored);
    if (!supervisor_.is_running() && (request.at("operation") != "status" || !same_config)) {
      return {{"busy", true}};
    }
    if (!same_config || request.at("operation") == "run") {
      throw Error(
          ErrorKind::bad_setup,
          fmt::format("rowcall is already running on the state in {}, as process {} with {}.{}",
                      folder_.path().string(), ::getpid(), config_.string(),
                      same_config ? "" : " Give this configuration a 'state' of its own."));
    }
    return {{"result", api::perform(supervisor_, request)}};
  } catch (const std::exception& error) {
    return {{"error", error.what()}, {"usage", is_usage_error(error)}};
  }
}

}  // namespace rowcall::cli
