#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "api/server.hpp"
#include "cli/attend.hpp"
#include "cli/commands.hpp"
#include "cli/control.hpp"
#include "cli/parts.hpp"
#include "cli/progress_line.hpp"
#include "core/text.hpp"
#include "engine/watching/metrics.hpp"
#include "telemetry/log.hpp"
#include "telemetry/systemd.hpp"

namespace rowcall::cli {
namespace {

std::string running_text(const engine::Supervisor& supervisor) {
  if (supervisor.shared() != nullptr) {
    const auto setup = supervisor.setup();
    return fmt::format("Running a share of {}, with the state in {}.",
                       counted(std::ssize(setup->plans()), "source"), setup->state().name());
  }
  const auto runners = supervisor.runners({});
  const auto on =
      std::ranges::count_if(runners, [](const auto& runner) { return runner->status().on; });
  const auto off = std::ssize(runners) - on;
  return fmt::format("Running {}{}.", counted(on, "source"),
                     off > 0 ? fmt::format("; {} switched off", off) : "");
}

void reload(engine::Supervisor& supervisor, api::Server& server) {
  systemd::notify_reloading();
  try {
    supervisor.reload(parts());
    log::configure(supervisor.setup()->settings()["log"]);
    server.reload();
    log::info("Reloaded. " + running_text(supervisor));
  } catch (const std::exception& error) {
    log::error(fmt::format("Not reloaded, so the old settings go on. {}", error.what()));
  }
  systemd::notify_ready(running_text(supervisor));
}

void run_until_stopped(const Arguments& arguments) {
  const Signals signals{SIGTERM, SIGINT, SIGHUP};
  Control control(arguments.config, {});
  engine::Supervisor* supervisor = nullptr;
  const auto hold = [&](const Deadline& stop) { supervisor = &control.hold(stop); };
  // A SIGHUP stays pending until there is something to reload.
  if (!attend_start({SIGTERM, SIGINT}, hold, [] {})) return;
  const engine::Monitor monitor(*supervisor);
  api::Server server(*supervisor, monitor);
  supervisor->run();
  log::info(running_text(*supervisor));
  systemd::notify_ready(running_text(*supervisor));

  ProgressLine progress([&] { return control.glance(); });
  for (Signals::Heard heard{}; heard != Signals::Heard::stop;) {
    heard = signals.wait(std::chrono::milliseconds(250));
    heard == Signals::Heard::reload ? reload(*supervisor, server) : progress.update();
  }
  systemd::notify_stopping();
  supervisor->request_stop();
}

}  // namespace

Exit run(const Arguments& arguments) {
  run_until_stopped(arguments);
  log::info("Stopped.");
  return Exit::success;
}

}  // namespace rowcall::cli
