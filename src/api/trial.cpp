#include "api/trial.hpp"

namespace rowcall::api {
namespace {

Json with_stand_in_sink(Json draft) {
  if (!draft.contains("sources")) return draft;
  bool needs_one = false;
  for (Json& source : draft["sources"]) {
    if (source.contains("to") && !source["to"].empty()) continue;
    source["to"] = Trial::stand_in_sink;
    needs_one = true;
  }
  // It takes messages of every format, and is never reached.
  if (needs_one) draft["sinks"][Trial::stand_in_sink]["http"]["url"] = "https://nowhere.invalid/";
  return draft;
}

}  // namespace

Trial::Trial(const Call& call) : name_(call.name) {
  using namespace std::chrono_literals;
  if (!call.site.trials.try_acquire_for(10s)) {
    throw Refusal(Refusal::busy, "Too many tests and previews are under way. Try again shortly.");
  }
  place_.reset(&call.site.trials);
  deadline_ = Deadline(call.site.stopping.get_token()).within(30s);
  setup_ = call.input.contains("draft")
               ? std::make_shared<const engine::Setup>(call.site.registry.draft(
                     with_stand_in_sink(call.input.at("draft")), deadline_))
               : call.site.supervisor.setup();
}

std::shared_ptr<db::Database> Trial::database() const {
  return or_missing([&] { return setup_->database(name_); });
}

engine::NamedSink Trial::sink() const {
  return or_missing([&] { return setup_->sink(name_); });
}

std::shared_ptr<engine::Plan> Trial::plan() const {
  return or_missing([&] { return setup_->spare_plan(setup_->plans(name_).front()->name()); });
}

Json columns_json(const Columns& columns) {
  Json list = Json::array();
  for (const Column& column : columns) {
    list.push_back({{"name", column.name},
                    {"type", column.type == Type::null ? "any" : type_name(column.type)}});
  }
  return list;
}

}  // namespace rowcall::api
