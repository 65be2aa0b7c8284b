#include <fmt/core.h>

#include "core/json_view.hpp"
#include "core/text.hpp"
#include "flow/caller.hpp"
#include "flow/decimal.hpp"
#include "flow/each_record.hpp"
#include "flow/extension.hpp"
#include "flow/mapping.hpp"
#include "flow/nested_json.hpp"
#include "flow/stage.hpp"
#include "flow/url_template.hpp"

namespace rowcall::flow {
namespace {

/// The answer as JSON if it is that, else as text. An empty one is NULL.
Datum answer_of(const http::Response& response) {
  const std::string_view body = trim(response.body);
  if (body.empty()) return {};
  const bool says_json = lower_case(response.content_type).find("json") != std::string::npos;
  const bool looks_nested = body.starts_with('{') || body.starts_with('[');
  if ((says_json || looks_nested) && is_json(body)) return json_value(body);
  if (says_json) throw Error(ErrorKind::bad_data, "The answer claims to be JSON, but is not.");
  return Datum::of_text(response.body);
}

/// Whether an answer only repeats a field's value.
bool is_echo(Value answer, Value own) {
  if (answer.is_number() && own.is_number()) {
    return decimal::shortest(answer.text) == decimal::shortest(own.text);
  }
  return answer.is_null() ||
         answer.text == (own.type == Type::binary ? base64(own.text) : own.text);
}

class Call final : public Stage {
 public:
  Call(const Settings& settings, const Surroundings& surroundings)
      : url_(settings["url"]),
        method_(call_method(settings)),
        into_(settings["into"].text),
        not_found_(settings["not_found"].text),
        answer_limit_(settings["answer_limit"].integer()),
        caller_(settings) {
    if (settings.has("body")) {
      if (method_ == "GET") settings["body"].fail("A GET request has no body.");
      body_.emplace(std::vector{settings["body"]}, surroundings.limits);
    } else if (method_ != "GET" && method_ != "DELETE") {
      body_.emplace(std::vector<Settings>{{.name = "body", .text = "row"}}, surroundings.limits);
    }
  }

  Layout bind(const Layout& input, const Deadline& /*deadline*/) override {
    url_.bind(input);
    if (body_) body_->bind(input);
    if (into_.empty()) return {.open = true};
    extension_ = Extension(input, {{.name = into_}});
    return extension_.layout();
  }

  Records run(Records records, const Deadline& deadline) override {
    std::vector<http::Request> requests;
    std::size_t bytes = 0;
    keep_records(records, [&](std::size_t record) {
      return attempt(records, record, [&] {
        requests.push_back(request_for(*records.page, record, deadline));
        limit_page_bytes(bytes += requests.back().body.size());
      });
    });
    const auto responses = caller_.perform(requests, deadline);
    return into_.empty() ? join_fields(std::move(records), responses)
                         : join_nested(std::move(records), responses);
  }

  void page_done() override { caller_.forget(); }

 private:
  using Responses = std::vector<const http::Response*>;

  http::Request request_for(const Page& input, std::size_t record, const Deadline& deadline) {
    http::Request request{.method = method_,
                          .url = url_.fill(input, record),
                          .headers = {{"Accept", "application/json, */*;q=0.1"}},
                          .answer_limit = answer_limit_};
    if (body_) {
      cell_.truncate(0);
      body_->add_cells(input, record, deadline, cell_);
      Bytes json;
      write_nested(json, cell_.at(0, 0));
      request.body = json.view();
      request.headers.push_back({"Content-Type", "application/json"});
    }
    return request;
  }

  /// Nothing if the record is to be dropped. Throws `bad_data` if it fails.
  std::optional<Datum> outcome_of(const http::Response& response) const {
    if (!response.error) return answer_of(response);
    if (!Caller::is_not_found(response) || not_found_ == "park") {
      throw Error(ErrorKind::bad_data, response.error->what());
    }
    return not_found_ == "keep" ? std::optional(Datum{}) : std::nullopt;
  }

  Records join_nested(Records records, const Responses& responses) {
    const Page& input = *records.page;
    return convert_each(std::move(records), extension_.columns(),
                        [&](std::size_t record, Page& out) {
                          const auto answer = outcome_of(*responses[record]);
                          if (!answer) return;
                          cell_.truncate(0);
                          cell_.add(answer->view());
                          extension_.add(out, input, record, cell_, 0);
                        });
  }

  Records join_fields(Records records, const Responses& responses) {
    const Page& input = *records.page;
    return builder_.build(std::move(records), [&](std::size_t record) {
      const auto answer = outcome_of(*responses[record]);
      if (!answer) return;
      JsonWalker fields(answer->text);
      if (answer->type != Type::null && (answer->type != Type::json || !fields.is_object())) {
        throw Error(ErrorKind::bad_data, "The answer is not a JSON object, so it needs 'into'.");
      }
      builder_.add_fields_of_input();
      while (fields.next()) join_field(input, record, fields.name(), fields.value());
      builder_.end_record();
    });
  }

  /// An answer never changes a value, for that could be the key by which the row is marked.
  void join_field(const Page& input, std::size_t record, std::string_view name, Value value) {
    const auto column = find_column(input.columns(), name);
    const Value own = column ? input.at(record, *column) : Value{Type::absent, {}};
    if (own.type == Type::absent) return builder_.add_field(name, value);
    if (own.type == Type::null) return builder_.add_field(input.columns()[*column].name, value);
    if (is_echo(value, own)) return;
    throw Error(ErrorKind::bad_data,
                fmt::format("The answer has another value for '{}' than the record. Set 'into' to "
                            "keep the two apart.",
                            name));
  }

  UrlTemplate url_;
  std::string method_;
  std::string into_;
  std::string not_found_;
  std::size_t answer_limit_;
  Caller caller_;
  std::optional<Mapping> body_;

  Extension extension_;
  RecordBuilder builder_;
  /// The body or the answer in hand.
  Page cell_{Columns(1)};
};

}  // namespace

std::string call_method(const Settings& call) {
  if (call.has("method")) return call["method"].text;
  return call.has("body") ? "POST" : "GET";
}

StepKind call_step() {
  Setting call{
      .name = "call",
      .kind = Setting::Kind::group,
      .help = "Makes an HTTP request for each record, and joins the answer to it.",
      .fields = {
          {.name = "url",
           .kind = Setting::Kind::secret,
           .help = "The URL. Each `{field}` in its path or query is filled from the record.",
           .required = true},
          {.name = "method",
           .kind = Setting::Kind::choice,
           .help = "The default is POST if there is a `body`, and else GET.",
           .choices = {"GET", "POST", "PUT", "PATCH", "DELETE"}},
          {.name = "body",
           .kind = Setting::Kind::tree,
           .help = "What to send as JSON: fields as in `map`, or one expression. POST, PUT and "
                   "PATCH send the whole record by default."},
          {.name = "into",
           .help =
               "The field that gets the answer. Without it, the answer's members become fields."},
          {.name = "not_found",
           .kind = Setting::Kind::choice,
           .help = "What a 404 or 410 does. `pause` takes it for a wrong URL; the others are about "
                   "that one record, and `keep` gives it NULL for an answer.",
           .fallback = "pause",
           .choices = {"pause", "keep", "drop", "park"}},
          {.name = "parallel",
           .kind = Setting::Kind::integer,
           .help = "How many requests may be open at once. With 1 they are made in order.",
           .fallback = "8",
           .least = 1,
           .most = 256},
          {.name = "answer_limit",
           .kind = Setting::Kind::size,
           .help = "The largest answer that is accepted.",
           .fallback = "1MB",
           .least = 1,
           .most = std::int64_t{64} << 20U},
      }};
  for (Setting& field : http::client_settings()) call.fields.push_back(std::move(field));
  return {std::move(call), make_stage<Call>};
}

}  // namespace rowcall::flow
