#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/attend.hpp"
#include "cli/commands.hpp"
#include "cli/control.hpp"
#include "cli/progress_line.hpp"
#include "cli/terminal.hpp"
#include "telemetry/log.hpp"

namespace rowcall::cli {
namespace {

engine::Json poll_and_stop(const Arguments& arguments) {
  const Signals signals;
  Control control(arguments.config, arguments.source);
  ProgressLine progress([&] { return control.glance(); });
  engine::Json result;
  attend(
      signals, [&](const Deadline& stop) { result = control.call("poll", stop); },
      [&] { control.interrupt(); }, [&] { progress.update(); });
  return result.at("sources");
}

}  // namespace

Exit poll(const Arguments& arguments) {
  log::silence();
  const engine::Json sources = poll_and_stop(arguments);
  if (sources.empty()) say("No source is switched on.");
  Exit exit = Exit::success;
  for (const engine::Json& source : sources) {
    const std::string name = source.at("name");
    const auto report = [&](const std::string& text) {
      say(printable(sources.size() > 1 ? fmt::format("{}: {}", name, text) : text));
    };
    const bool failed = !source.at("error").is_null();
    const bool parked = source.at("parked") != 0;
    if (failed) report(source.at("error"));
    if (parked)
      report(fmt::format("To see why rows were parked: rowcall dead-letters list {}", name));
    if (const engine::Json& holder = source.at("held_by"); !holder.is_null()) {
      report(fmt::format("Further rows are waiting for the transaction of {}.",
                         holder.get<std::string>()));
    }
    report(source.at("summary"));
    if (failed || parked) exit = std::max(exit, source.at("usage") ? Exit::usage : Exit::failure);
  }
  return exit;
}

}  // namespace rowcall::cli
