#include "sink/kafka/kafka_sink.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "sink/kafka/dispatcher.hpp"
#include "sink/kafka/kafka_check.hpp"
#include "sink/kafka/transactional_sink.hpp"

namespace rowcall::sink {
namespace {

/// Runs a Dispatcher on a thread, which starts with the first shipment.
class KafkaSink final : public Sink {
 public:
  explicit KafkaSink(kafka::Config config) : config_(std::move(config)) {}

  std::string check(const Deadline& deadline) override {
    kafka::Probe probe(config_);
    return kafka::check(config_, probe, deadline);
  }

  void write(std::shared_ptr<Shipment> shipment) override {
    const std::scoped_lock lock(mutex_);
    if (!thread_.joinable()) thread_ = std::jthread([this](const auto& stop) { run(stop); });
    arrivals_.push_back(std::move(shipment));
    changed_.notify_one();
  }

  std::optional<Error> trouble() const override { return trouble_.get(); }

 private:
  void run(const std::stop_token& stop) {
    kafka::Dispatcher dispatcher(config_, trouble_, [this] {
      const std::scoped_lock lock(mutex_);
      has_events_ = true;
      changed_.notify_one();
    });
    while (true) {
      const bool stopping = stop.stop_requested();
      for (auto& shipment : wait(stop, dispatcher.busy())) dispatcher.add(std::move(shipment));
      if (stopping) return;
      dispatcher.advance();
    }
  }

  std::vector<std::shared_ptr<Shipment>> wait(const std::stop_token& stop, bool busy) {
    std::unique_lock lock(mutex_);
    const auto ready = [&] { return has_events_ || !arrivals_.empty(); };
    if (busy)
      changed_.wait_for(lock, stop, std::chrono::milliseconds(50), ready);
    else
      changed_.wait(lock, stop, ready);
    has_events_ = false;
    return std::exchange(arrivals_, {});
  }

  kafka::Config config_;
  kafka::Trouble trouble_;
  /// librdkafka takes this while it holds locks of its own, so never call it with this held.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::shared_ptr<Shipment>> arrivals_;
  bool has_events_ = false;
  std::jthread thread_;
};

}  // namespace

Kind kafka_kind() {
  return {.setting = kafka::Config::setting(),
          .make = [](const Settings& settings) -> std::unique_ptr<Sink> {
            kafka::Config config(settings);
            if (config.exactly_once) return kafka::make_transactional_sink(std::move(config));
            return std::make_unique<KafkaSink>(std::move(config));
          }};
}

}  // namespace rowcall::sink
