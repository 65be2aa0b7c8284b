#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "cli/inspection.hpp"
#include "cli/terminal.hpp"
#include "db/outages.hpp"
#include "engine/control/rehearsal.hpp"

namespace rowcall::cli {

Exit check(const Arguments& arguments) {
  using Level = source::Finding::Level;
  const engine::Setup setup = current_setup(arguments);
  const auto& named = arguments.source;
  const bool is_named_faulty = std::ranges::any_of(setup.problems(), [&](const auto& problem) {
    return problem.section == "sources" && problem.name == named;
  });
  const auto plans =
      is_named_faulty ? std::vector<std::shared_ptr<engine::Plan>>() : setup.plans(named);
  engine::Rehearsal rehearsal(setup);

  Exit exit = Exit::success;
  const auto show = [&](const source::Finding& finding) {
    const std::string_view label = finding.level == Level::fine      ? "ok"
                                   : finding.level == Level::caution ? "warning"
                                                                     : "FAILED";
    print(fmt::format("  {:<8} {}", label, printable(finding.text)));
    if (finding.level == Level::fault) exit = Exit::failure;
  };
  for (const engine::Setup::Problem& problem : setup.problems()) {
    if (!named.empty() && problem.name != named && !problem.name.starts_with(named + '.')) continue;
    print(printable(problem.section + '.' + problem.name));
    show({Level::fault, problem.text});
  }
  db::Outages outages;
  for (const auto& plan : plans) {
    print("Source " + plan->name());
    // The rehearsal meets a UsageError again, and throws it.
    if (const auto& outage = outages.of(*plan->database, {}); outage && !is_usage_error(*outage)) {
      show({Level::fault, outage->what()});
      continue;
    }
    for (const source::Finding& finding : rehearsal.check(*plan, {})) show(finding);
  }
  std::set<std::string> checked;
  for (const auto& plan : plans) {
    for (const engine::NamedSink& sink : plan->sinks) {
      if (!checked.insert(sink.name).second) continue;
      print("Sink " + sink.name);
      show(engine::Rehearsal::check(sink, {}));
    }
  }
  return exit;
}

}  // namespace rowcall::cli
