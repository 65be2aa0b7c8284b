#include "sink/http/request_maker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/json_view.hpp"
#include "core/text.hpp"

namespace rowcall::sink {
namespace {

constexpr std::string_view idempotency_header = "Idempotency-Key";

void refuse_own_headers(const Settings& http) {
  for (const Settings& header : http["headers"].children) {
    const std::string name = lower_case(header.name);
    if (name == id_header || name == late_header || equal_ignoring_case(name, idempotency_header) ||
        (http.has("webhook_secrets") && name.starts_with("webhook-"))) {
      header.fail(fmt::format("The header {} is set by rowcall, for each message.", header.name));
    }
  }
}

}  // namespace

RequestMaker::RequestMaker(const Settings& http)
    : url_(http["url"]), method_(http["method"].text), signer_(http["webhook_secrets"]) {
  refuse_own_headers(http);
  for (const std::string& name : url_.names()) {
    if (name != "key" && name != "topic")
      http["url"].fail("Only {key} and {topic} can stand in a sink's `url`.");
  }
  if (const Settings& batch = http["batch"]; batch.given) {
    packing_ = batch["format"].text == "json-lines" ? Packing::json_lines : Packing::json_array;
    most_messages_ = batch["max_messages"].integer();
    most_bytes_ = batch["max_size"].integer();
  }
}

void RequestMaker::require_fit(const Batch& batch) const {
  if (packing_ == Packing::alone) return;
  if (batch.cloud_events == CloudEvents::binary) {
    throw Error(ErrorKind::bad_setup,
                "CloudEvents in binary mode cannot be sent in batches. Use structured mode.");
  }
  // A text column may hold JSON too.
  const bool may_be_json = batch.cloud_events == CloudEvents::structured || batch.verbatim ||
                           batch.content_type == "application/json";
  if (!may_be_json) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("A batch holds JSON, but the messages are {}. Remove `batch`, or set "
                            "the source's message to `per: poll`.",
                            batch.content_type));
  }
}

Value RequestMaker::url_part(const Batch& batch, const Message& message, std::size_t place) const {
  const Extent part = url_.names()[place] == "key" ? message.key : message.topic;
  return part.present() ? Value{Type::text, batch.text(part)} : Value();
}

bool RequestMaker::have_one_address(const Batch& batch, const Message& left,
                                    const Message& right) const {
  for (std::size_t place = 0; place < url_.names().size(); ++place) {
    if (url_part(batch, left, place) != url_part(batch, right, place)) return false;
  }
  return std::ranges::equal(batch.headers_of(left), batch.headers_of(right),
                            [&](const Header& one, const Header& other) {
                              return batch.text(one.name) == batch.text(other.name) &&
                                     batch.text(one.value) == batch.text(other.value);
                            });
}

std::size_t RequestMaker::take(const Batch& batch, std::span<Outcome* const> waiting) const {
  const Message& first = batch.messages[waiting.front()->message];
  // A bracket, and then a comma, bracket or line feed after each message.
  std::size_t bytes = 1 + batch.text(first.body).size() + 1;
  std::size_t count = 1;
  for (; count < std::min(waiting.size(), most_messages_); ++count) {
    const Message& message = batch.messages[waiting[count]->message];
    bytes += batch.text(message.body).size() + 1;
    if (bytes > most_bytes_ || !have_one_address(batch, first, message)) break;
  }
  return count;
}

std::string RequestMaker::body_of(const Batch& batch, std::span<Outcome* const> messages) const {
  if (packing_ == Packing::alone)
    return std::string(batch.text(batch.messages[messages.front()->message].body));

  const bool as_lines = packing_ == Packing::json_lines;
  std::string body = as_lines ? "" : "[";
  for (const Outcome* outcome : messages) {
    const std::string_view json = batch.text(batch.messages[outcome->message].body);
    if (batch.verbatim && !is_json(json))
      throw Error(ErrorKind::bad_data, "The message is not JSON, so it cannot be part of a batch.");
    body += json;
    if (as_lines && batch.verbatim) {
      // In valid JSON a line break can only stand between tokens.
      const auto is_break = [](char byte) { return byte == '\n' || byte == '\r'; };
      std::replace_if(body.end() - std::ssize(json), body.end(), is_break, ' ');
    }
    body += as_lines ? '\n' : ',';
  }
  if (!as_lines) body.back() = ']';
  return body;
}

std::string RequestMaker::content_type_of(const Batch& batch) const {
  if (packing_ == Packing::alone) return batch.content_type;
  if (packing_ == Packing::json_lines) return "application/x-ndjson";
  return batch.cloud_events == CloudEvents::structured ? "application/cloudevents-batch+json"
                                                       : "application/json";
}

http::Request RequestMaker::make(const Batch& batch, std::span<Outcome* const> messages) const {
  Message whole = batch.messages[messages.front()->message];
  for (const Outcome* outcome : messages.subspan(1))
    whole.id = whole.id.with(batch.messages[outcome->message].id);
  const std::string id = whole.id.hex();

  http::Request request{
      .method = method_,
      .url = url_.fill([&](std::size_t place) { return url_part(batch, whole, place); }),
      .body = body_of(batch, messages),
      .answer_limit = std::size_t{64} << 10U,
      .needs_whole_answer = false};
  // The first header of a name counts, so a message can replace the content type but not the id.
  request.headers = signer_.headers(id, calendar_now(), request.body);
  const auto add = [&](std::string_view name, std::string_view value) {
    request.headers.push_back({std::string(name), std::string(value)});
  };
  add(idempotency_header, id);
  for_each_header(batch, whole, Protocol::http, std::cref(add));
  if (const std::string type = content_type_of(batch); !type.empty()) add("Content-Type", type);
  if (!batch.action.empty()) add("SOAPAction", fmt::format("\"{}\"", batch.action));
  return request;
}

}  // namespace rowcall::sink
