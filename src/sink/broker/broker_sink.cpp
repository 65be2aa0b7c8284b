#include "sink/broker/broker_sink.hpp"

#include <sys/eventfd.h>

#include <mutex>
#include <thread>

#include "sink/broker/pipeline.hpp"
#include "sink/system_error.hpp"

namespace rowcall::sink::broker {
namespace {

class BrokerSink final : public Sink {
 public:
  explicit BrokerSink(Broker broker) : broker_(std::make_shared<Broker>(std::move(broker))) {
    if (bell_.get() < 0) throw system_error("make", "a sink");
  }

  std::string check(const Deadline& deadline) override {
    const Options& options = broker_->options;
    Dialling dialling(broker_);
    std::unique_ptr<Link> link;
    while (!(link = dialling.take())) {
      deadline.check(options.flavour.name);
      dialling.wait(std::chrono::milliseconds(50));
    }
    const std::stop_callback interruption(deadline.stop_token(), [&] { link->interrupt(); });
    return link->check(options.destination, deadline.within(options.timeout));
  }

  void write(std::shared_ptr<Shipment> shipment) override {
    const std::scoped_lock lock(mutex_);
    if (!thread_.joinable()) thread_ = std::jthread([this](const auto& stop) { run(stop); });
    arrivals_.push_back(std::move(shipment));
    ring();
  }

  std::optional<Error> trouble() const override {
    const std::scoped_lock lock(mutex_);
    return trouble_;
  }

 private:
  void ring() const { ::eventfd_write(bell_.get(), 1); }

  void run(const std::stop_token& stop) {
    const std::stop_callback waking(stop, [this] { ring(); });
    Pipeline pipeline(broker_);
    while (take_arrivals(pipeline, stop)) {
      pipeline.advance(stop);
      pipeline.wait(bell_.get());
    }
  }

  /// Gives false once the last have been taken.
  bool take_arrivals(Pipeline& pipeline, const std::stop_token& stop) {
    eventfd_t rings = 0;
    ::eventfd_read(bell_.get(), &rings);
    const std::scoped_lock lock(mutex_);
    for (auto& shipment : arrivals_) pipeline.add(std::move(shipment));
    arrivals_.clear();
    trouble_ = pipeline.trouble();
    return !stop.stop_requested();
  }

  std::shared_ptr<const Broker> broker_;
  Descriptor bell_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Shipment>> arrivals_;
  std::optional<Error> trouble_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Sink> make_sink(Broker broker) {
  return std::make_unique<BrokerSink>(std::move(broker));
}

}  // namespace rowcall::sink::broker
