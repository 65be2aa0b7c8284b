#include "engine/control/forwarding.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <thread>

#include "core/packing.hpp"
#include "state/shared/database.hpp"
#include "state/shared/errand.hpp"

// An errand is a request of `perform`, answered by {result}, {error, kind, code} or {moved}; or the
// operation `glimpse`, answered by packed names and statuses.

namespace rowcall::engine {

using namespace std::chrono_literals;

namespace {

/// Empty if the instance no longer has the source.
std::optional<Json> forward(Supervisor& supervisor, std::int64_t owner, const Json& request) {
  const std::optional<std::string> text =
      state::Errand(*supervisor.shared(), owner, line_of(request))
          .await(supervisor.until_stopped());
  if (!text) return std::nullopt;
  Json answer = Json::parse(*text);
  if (answer.contains("moved")) return std::nullopt;
  if (answer.contains("result")) return std::move(answer["result"]);
  if (answer.at("code") == UsageError::usage_code) throw UsageError(answer.at("error"));
  throw Error(answer.at("kind"), answer.at("error"), answer.at("code"));
}

/// Empty if the source was told to stop before the request had changed anything.
std::optional<Json> try_here(Supervisor& supervisor, Post& post, const Json& request) try {
  return perform_here(supervisor, post, request);
} catch (const Error& error) {
  const bool has_left = supervisor.post(post.runner.plan().name()).get() != &post;
  if (error.kind() != ErrorKind::cancelled || !has_left) throw;
  return std::nullopt;
}

std::string glimpse(const Supervisor& supervisor, const std::string& name) {
  Packer out;
  for (const auto& runner : supervisor.runners(name))
    out.text(runner->plan().name()).text(runner->status().pack());
  return out.take();
}

std::string answer_to(Supervisor& supervisor, const std::string& text) try {
  const Json request = Json::parse(text);
  const std::string name = request.at("source");
  if (request.at("operation") == "glimpse") return glimpse(supervisor, name);
  const std::shared_ptr<Post> post = supervisor.post(name);
  const std::optional<Json> result = post ? try_here(supervisor, *post, request) : std::nullopt;
  return line_of(result ? Json{{"result", *result}} : Json{{"moved", true}});
} catch (const Error& error) {
  return line_of({{"error", error.what()}, {"kind", error.kind()}, {"code", error.code()}});
} catch (const std::exception& failure) {
  return line_of({{"error", failure.what()}, {"kind", ErrorKind::bad_setup}, {"code", ""}});
}

Error nowhere_to_run(const Plan& plan) {
  const std::string& former = plan.settings["renamed_from"].text;
  return {ErrorKind::transient,
          fmt::format("The source '{}' has not come to run anywhere. {}", plan.name(),
                      former.empty() ? "See the log, and whether another instance has renamed it."
                                     : "An instance may still be running it as '" + former + "'.")};
}

}  // namespace

Json perform_at_owner(Supervisor& supervisor, const Json& request) {
  constexpr Duration patience = 30s;
  const std::string name = request.at("source");
  const Deadline stop = supervisor.until_stopped();
  std::shared_ptr<void> claim;
  for (Time since = now();; stop.sleep(supervisor.shared() != nullptr ? 50ms : 10ms)) {
    if (const auto post = supervisor.post(name)) {
      if (std::optional<Json> result = try_here(supervisor, *post, request))
        return std::move(*result);
      since = now();
    }
    const std::shared_ptr<Plan> plan = supervisor.setup()->plan(name);
    if (now() - since > patience) throw nowhere_to_run(*plan);
    if (supervisor.shared() == nullptr) continue;

    const auto roster = state::Roster::read(*supervisor.shared());
    const std::int64_t owner = roster.owner_of(name);
    if (owner == 0) {
      if (!claim && !supervisor.is_running() && !roster.is_offered(name) &&
          !roster.is_renamed(name))
        claim = supervisor.ask_for(name);
    } else if (owner != supervisor.instance_id()) {
      if (!roster.instances.at(owner).offer.running) {
        since = now();  // Another command has its turn, however long that takes.
      } else if (std::optional<Json> result = forward(supervisor, owner, request)) {
        return std::move(*result);
      }
    }
  }
}

std::map<std::string, Runner::Status> ask_for_statuses(Supervisor& supervisor,
                                                       const state::Roster& roster,
                                                       const std::string& name) {
  std::set<std::int64_t> owners;
  for (const auto& [source, lease] : roster.leases) {
    if (name.empty() || source == name) owners.insert(roster.owner_of(source));
  }
  const std::string request = line_of({{"operation", "glimpse"}, {"source", name}});
  std::map<std::int64_t, state::Errand> errands;
  for (const std::int64_t owner : owners) {
    if (owner != 0 && owner != supervisor.instance_id())
      errands.try_emplace(owner, *supervisor.shared(), owner, request);
  }

  std::map<std::string, Runner::Status> statuses;
  const Deadline deadline = Deadline().within(2s);
  for (auto& [owner, errand] : errands) {
    try {
      const std::string answer = errand.await(deadline).value_or("");
      for (Unpacker in(answer); !in.done();) {
        const std::string source(in.text());
        const std::string packed(in.text());
        if (roster.owner_of(source) == owner) statuses[source] = Runner::Status::unpack(packed);
      }
    } catch (const Error&) {
      continue;
    }
  }
  return statuses;
}

void await_release(Supervisor& supervisor, const std::set<std::string>& sources) {
  if (supervisor.shared() == nullptr) return;
  for (const Deadline patience = supervisor.until_stopped().within(15s); !patience.expired();
       patience.sleep(100ms)) {
    const auto roster = state::Roster::read(*supervisor.shared());
    const auto is_held = [&](const std::string& source) { return roster.leases.contains(source); };
    if (std::ranges::none_of(sources, is_held)) return;
  }
}

void serve_errand(Supervisor& supervisor, std::int64_t id, const std::string& request) {
  const std::string answer = answer_to(supervisor, request);
  // The asker waits for as long as this instance lives.
  for (;;) {
    try {
      state::answer_errand(*supervisor.shared(), id, answer);
      return;
    } catch (const Error&) {
      if (supervisor.is_stopping()) return;
      std::this_thread::sleep_for(250ms);
    }
  }
}

}  // namespace rowcall::engine
