#include "sink/kafka/transactional_sink.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include "sink/kafka/kafka_check.hpp"
#include "sink/kafka/transactor.hpp"

namespace rowcall::sink::kafka {
namespace {

/// Each source needs a producer of its own, to be fenced on its own, and each of those has threads
/// and connections. So only some are open at a time, and the one that has rested longest makes way.
class Berths {
 public:
  /// The right to have a producer open.
  using Berth = std::unique_ptr<Berths, void (*)(Berths*)>;
  struct Mooring {
    const void* owner = nullptr;
    Berth berth{nullptr, nullptr};
    /// Null if it has been closed.
    std::unique_ptr<Transactor> transactor;
  };

  explicit Berths(std::size_t count) : free_(count) {}

  /// Gives back what `owner` last left, or else waits for an empty berth. Throws Error.
  Mooring take(const void* owner, const Deadline& deadline) {
    std::unique_lock lock(mutex_);
    while (free_ == 0 && resting_.empty()) {
      deadline.check("Kafka");
      changed_.wait_for(lock, std::chrono::milliseconds(50));
    }
    auto found = std::ranges::find(resting_, owner, &Mooring::owner);
    if (found == resting_.end() && free_ > 0) {
      --free_;
      return {owner, Berth(this, [](Berths* berths) { berths->vacate(); })};
    }
    if (found == resting_.end()) found = resting_.begin();
    Mooring mooring = std::move(*found);
    resting_.erase(found);
    lock.unlock();
    if (std::exchange(mooring.owner, owner) != owner) mooring.transactor.reset();
    return mooring;
  }

  void leave(Mooring mooring) {
    const std::scoped_lock lock(mutex_);
    resting_.push_back(std::move(mooring));
    changed_.notify_one();
  }

  void close(const void* owner) {
    std::list<Mooring> closing;
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(resting_, owner, &Mooring::owner);
    if (found != resting_.end()) closing.splice(closing.end(), resting_, found);
  }

 private:
  void vacate() {
    const std::scoped_lock lock(mutex_);
    ++free_;
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t free_;
  std::list<Mooring> resting_;
};

class TransactionalSink final : public Sink {
 public:
  explicit TransactionalSink(Config config) : config_(std::move(config)) {}

  std::string check(const Deadline& deadline) override {
    Probe probe(config_);
    const std::string reached = kafka::check(config_, probe, deadline);
    return reached + " " + progress_.check(probe, deadline);
  }

  void write(std::shared_ptr<Shipment> shipment) override {
    shipment->fail({ErrorKind::bad_setup, "This sink takes messages only in transactions."});
    shipment->done();
  }

  std::optional<Error> trouble() const override { return trouble_.get(); }
  bool is_exactly_once() const override { return true; }

  Claimed claim(const std::string& key, const Deadline& deadline) override {
    auto claim = std::make_unique<KafkaClaim>(*this, config_.transactional_id + "." + key);
    std::string progress = claim->begin(deadline);
    return {std::move(claim), std::move(progress)};
  }

 private:
  class KafkaClaim final : public Claim {
   public:
    KafkaClaim(TransactionalSink& sink, std::string id) : sink_(sink), id_(std::move(id)) {}
    ~KafkaClaim() override { sink_.berths_.close(this); }

    std::string begin(const Deadline& deadline) {
      Berths::Mooring mooring = sink_.berths_.take(this, deadline);
      open(mooring, deadline);
      // The reading may wait for a transaction that only another source's claim will end.
      sink_.berths_.leave(std::move(mooring));
      std::string progress = sink_.progress_.read(id_, deadline);
      progress_ = Hash::of(progress);
      return progress;
    }

    bool commit(std::span<Shipment> shipments, std::string_view progress,
                const Deadline& deadline) override {
      using enum Transactor::Result;
      const std::vector<ProgressTopic::Piece> pieces = ProgressTopic::pieces(id_, progress);
      while (true) {
        Berths::Mooring mooring = sink_.berths_.take(this, deadline);
        if (!mooring.transactor) reopen(mooring, deadline);
        const Transactor::Result result = mooring.transactor->commit(shipments, pieces, deadline);
        if (result == smaller_batches) {
          sink_.batch_bytes_ =
              std::min(sink_.batch_bytes_.load(), mooring.transactor->fitting_batch_bytes());
          continue;
        }
        if (result == committed) progress_ = Hash::of(progress);
        if (result != aborted) sink_.berths_.leave(std::move(mooring));
        return result == committed;
      }
    }

   private:
    void open(Berths::Mooring& mooring, const Deadline& deadline) const {
      mooring.transactor = std::make_unique<Transactor>(sink_.config_, id_, sink_.batch_bytes_,
                                                        sink_.trouble_, deadline);
    }

    /// A new producer would not be fenced by a claim that came meanwhile, so it must look for one.
    void reopen(Berths::Mooring& mooring, const Deadline& deadline) const {
      const Deadline soon = deadline.within(std::chrono::seconds(30));
      open(mooring, soon);
      if (Hash::of(sink_.progress_.read(id_, soon)) != progress_)
        throw client_error(RD_KAFKA_RESP_ERR__FENCED, "it has committed progress of its own");
    }

    TransactionalSink& sink_;
    std::string id_;
    /// Of what was last read or committed.
    Hash progress_;
  };

  Config config_;
  Trouble trouble_;
  ProgressTopic progress_{config_};
  /// For new producers. It falls to fit the smallest limit among the topics.
  std::atomic<std::size_t> batch_bytes_ = config_.batch_bytes;
  Berths berths_{config_.max_producers};
};

}  // namespace

std::unique_ptr<Sink> make_transactional_sink(Config config) {
  return std::make_unique<TransactionalSink>(std::move(config));
}

}  // namespace rowcall::sink::kafka
