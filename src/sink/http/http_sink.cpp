#include "sink/http/http_sink.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "http/client.hpp"
#include "sink/http/strand.hpp"
#include "sink/worker.hpp"

namespace rowcall::sink {
namespace {

class HttpSink final : public Sink {
 public:
  explicit HttpSink(const Settings& settings)
      : options_(settings), maker_(settings), parallel_(settings["parallel"].integer()) {}

  std::string check(const Deadline& deadline) override {
    http::Client(options_).reach(maker_.origin(), deadline);
    return fmt::format("{}Connected to {}. Only a message can test the path and the credentials.",
                       options_.tokens ? "Got an OAuth2 token. " : "", maker_.origin());
  }

  void expect(const Feed& feed) override {
    if (feed.blank != nullptr) maker_.require_fit(*feed.blank);
  }

  void write(std::shared_ptr<Shipment> shipment) override {
    const std::scoped_lock lock(mutex_);
    Lane& lane = lanes_.try_emplace(shipment->batch->source, *this).first->second;
    lane.worker.add(std::move(shipment));
  }

  /// A few requests for each strand, since all strands wait for the slowest at a shipment's end.
  std::size_t largest_shipment() const override {
    return parallel_ * std::max<std::size_t>(32, 8 * maker_.most_messages());
  }

 private:
  /// Each source has a thread and connections of its own, so that none waits for another.
  struct Lane {
    explicit Lane(const HttpSink& sink)
        : client(sink.options_),
          doubts(sink.maker_.origin(), sink.options_.timeout),
          worker(Worker::Takes::one_at_a_time,
                 [this, &sink](Shipments shipments, const Deadline& closing) {
                   sink.send(*this, *shipments[0], closing);
                 }) {}

    http::Client client;
    Doubts doubts;
    Worker worker;
  };

  void send(Lane& lane, Shipment& shipment, const Deadline& closing) const {
    maker_.require_fit(*shipment.batch);
    std::vector<Strand> strands = Strand::deal(shipment, maker_, lane.doubts, parallel_);
    const auto turn = [&](std::size_t strand, const http::Response* answer) {
      return strands[strand].turn(answer);
    };
    lane.client.converse(strands.size(), turn, closing);
  }

  http::Options options_;
  RequestMaker maker_;
  std::size_t parallel_;
  std::mutex mutex_;
  std::map<std::string, Lane> lanes_;
};

Setting http_batch_setting() {
  using Is = Setting::Kind;
  return {
      .name = "batch",
      .kind = Is::group,
      .help = "Puts several JSON messages into each request. It never waits for more.",
      .fields = {{.name = "format",
                  .kind = Is::choice,
                  .help = "How they are joined. An array of CloudEvents is a CloudEvents batch.",
                  .fallback = "json-array",
                  .choices = {"json-array", "json-lines"}},
                 {.name = "max_messages",
                  .kind = Is::integer,
                  .help = "The most messages in one request.",
                  .fallback = "100",
                  .least = 1,
                  .most = 100'000},
                 {.name = "max_size",
                  .kind = Is::size,
                  .help = "The largest body. A message that is larger goes by itself.",
                  .fallback = "1MB",
                  .least = 1,
                  .most = max_message_bytes}}};
}

}  // namespace

Kind http_kind() {
  using Is = Setting::Kind;
  Setting setting{
      .name = "http",
      .kind = Is::group,
      .help = "Sends messages in HTTP requests. Only a 2xx answer accepts them.",
      .fields = {
          {.name = "url",
           .kind = Is::secret,
           .help = "An http or https URL, whose path or query may hold the message's `{key}` and "
                   "`{topic}`. Errors show only its host and port.",
           .required = true},
          {.name = "method",
           .kind = Is::choice,
           .help = "The method of the requests.",
           .fallback = "POST",
           .choices = {"POST", "PUT", "PATCH"}},
          http_batch_setting(),
          {.name = "parallel",
           .kind = Is::integer,
           .help = "How many requests a source may have under way. Above 1, only messages with the "
                   "same key stay in order.",
           .fallback = "1",
           .least = 1,
           .most = 64},
          {.name = "webhook_secrets",
           .kind = Is::list,
           .help = "Signs each request with all of these, as Standard Webhooks describes.",
           .each = []() -> const Setting& {
             static const Setting secret{.kind = Is::secret,
                                         .help = "`whsec_`, then 24 to 64 bytes as Base64."};
             return secret;
           }}}};
  for (Setting& shared : http::client_settings()) setting.fields.push_back(std::move(shared));
  return {.setting = std::move(setting),
          .make = [](const Settings& settings) -> std::unique_ptr<Sink> {
            return std::make_unique<HttpSink>(settings);
          }};
}

}  // namespace rowcall::sink
