#include "engine/control/status.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "core/json_text.hpp"
#include "core/time_text.hpp"

namespace rowcall::engine {
namespace {

double rounded(double number) { return std::round(number * 1000) / 1000; }

Json history_json(const History& history) {
  Json rates = Json::array();
  Json lags = Json::array();
  for (const History::Point& point : history.points()) {
    rates.push_back(rounded(point.rows_per_second));
    lags.push_back(rounded(point.lag_seconds));
  }
  return {{"step_seconds", History::step / std::chrono::seconds(1)},
          {"until", time_text(calendar_now())},
          {"rows_per_second", std::move(rates)},
          {"lag_seconds", std::move(lags)}};
}

/// Text that is not UTF-8 is shown as Base64, since it may be why the row was parked.
void write_row(Bytes& out, const Page& row) {
  Page shown(row.shared_columns());
  for (std::size_t column = 0; column < row.width(); ++column) {
    const Value value = row.at(0, column);
    shown.add(is_utf8(value.text) ? value : Value{Type::binary, value.text});
  }
  JsonRowWriter(shown.columns()).write(out, shown, 0);
}

}  // namespace

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json tally_json(const state::Tally& tally) {
  return {{"rows", tally.rows},     {"messages", tally.messages}, {"accepted", tally.accepted},
          {"parked", tally.parked}, {"filtered", tally.filtered}, {"late", tally.late}};
}

Json poll_json(const state::PollRecord& poll) {
  return {{"started", time_text(poll.started)},
          {"milliseconds", poll.took / std::chrono::milliseconds(1)},
          {"summary", poll.tally.sentence()},
          {"error", text_or_null(poll.error)}};
}

std::string_view state_name(const Runner::Status& status) {
  const Health& health = status.health;
  if (!status.on) return "off";
  if (health.error) return health.error->kind() == ErrorKind::transient ? "retrying" : "paused";
  if (!health.condition.fault.empty()) return "faulty";
  if (!health.condition.held_by.empty()) return "held";
  return status.polling ? "polling" : "idle";
}

Json status_of(const Plan& plan, const Runner::Status& status, const state::Summary& summary,
               bool brief) {
  const Health& health = status.health;
  const History& history = *status.history;

  Json entry;
  entry["name"] = plan.name();
  entry["kind"] = plan.kind->setting.name;
  entry["state"] = state_name(status);
  entry["schedule"] = plan.schedule->describe();
  entry["started"] = !summary.identity.empty();
  entry["read_up_to"] = summary.read_up_to ? Json(*summary.read_up_to) : Json();
  entry["dead_letters"] = summary.dead_letters;
  entry["error"] = text_or_null(health.problem());
  entry["last_error"] = health.last_problem ? Json{{"at", time_text(health.last_problem->began)},
                                                   {"message", health.last_problem->message}}
                                            : Json();
  entry["held_by"] = text_or_null(health.condition.held_by);
  entry["passed_writers"] = text_or_null(health.condition.passed_writers);
  entry["last_good_poll"] =
      health.last_good_poll ? Json(time_text(*health.last_good_poll)) : Json();
  entry["lag_seconds"] =
      status.lag ? Json(rounded(std::chrono::duration<double>(*status.lag).count())) : Json();
  entry["rows_per_second"] = rounded(history.rate());
  entry["totals"] = tally_json(summary.tally);
  for (const auto& [name, figure] : health.condition.figures) entry[name] = figure;
  Json& trend = entry["trend"] = Json::array();
  for (const double rate : history.trend()) trend.push_back(rounded(rate));
  if (brief) return entry;
  Json& polls = entry["recent_polls"] = Json::array();
  for (const state::PollRecord& poll : summary.recent_polls) polls.push_back(poll_json(poll));
  entry["history"] = history_json(history);
  return entry;
}

Runner::Status saved_status(const Plan& plan, const state::Summary& summary) {
  return {.on = summary.switched_on.value_or(plan.settings["enabled"].boolean()),
          .health = Health::unpack(summary.status)};
}

std::string Runner::Status::pack() const {
  Packer out;
  out.number(on ? 1 : 0).number(polling ? 1 : 0).text(health.pack());
  out.number(lag ? lag->count() + 1 : 0);
  history->pack(out);
  return out.take();
}

Runner::Status Runner::Status::unpack(const std::string& packed) {
  Unpacker in(packed);
  Status status{in.number() != 0, in.number() != 0, Health::unpack(std::string(in.text()))};
  if (const std::uint64_t lag = in.number(); lag > 0) status.lag = Duration(lag - 1);
  status.history = std::make_shared<History>(History::unpack(in));
  return status;
}

std::string letter_text(const state::DeadLetter& letter) {
  const Json facts{{"number", letter.number},
                   {"id", letter.id.hex()},
                   {"reference", letter.reference},
                   {"sink", text_or_null(letter.sink)},
                   {"parked_at", time_text(letter.parked_at)},
                   {"reason", letter.reason}};
  Bytes out;
  out.append(line_of(facts));
  out.truncate(out.size() - 1);
  out.append(",\"row\":");
  letter.content.empty() ? out.append("null") : write_row(out, Page::unpack(letter.content));
  out.append('}');
  return std::string(out.view());
}

}  // namespace rowcall::engine
