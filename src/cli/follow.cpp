#include "cli/follow.hpp"

#include "api/server.hpp"
#include "cli/attend.hpp"
#include "cli/parts.hpp"
#include "cli/terminal.hpp"
#include "engine/control/supervisor.hpp"
#include "state/sqlite_store.hpp"
#include "telemetry/log.hpp"

namespace rowcall::cli {

void follow(const Signals& signals, const std::string& yaml, const std::function<bool()>& tick,
            const std::function<void(state::Store&, const std::string&)>& on_console) {
  log::silence();
  engine::Supervisor supervisor(engine::Setup::parse(yaml, "arguments", parts()),
                                state::temporary_store());
  const std::shared_ptr<engine::Runner> runner = supervisor.runners({}).front();
  const auto start = [&](const Deadline&) { runner->switch_to(true); };
  if (!attend_start(signals, start, [&] { supervisor.request_stop(); })) return;
  const engine::Monitor monitor(supervisor);
  const api::Server server(supervisor, monitor);
  if (on_console) on_console(supervisor.store(), server.url());
  supervisor.run();

  std::string said;
  while (tick() && signals.wait(std::chrono::milliseconds(100)) == Signals::Heard::nothing) {
    const engine::Health health = runner->status().health;
    if (reader_has_left()) return;
    if (health.error && health.error->kind() != ErrorKind::transient) throw Error(*health.error);
    const std::string& holder = health.condition.held_by;
    const std::string news =
        holder.empty() ? health.problem() : "Rows are waiting for " + holder + ".";
    if (std::exchange(said, news) != news && !news.empty()) say(printable(news));
  }
}

}  // namespace rowcall::cli
