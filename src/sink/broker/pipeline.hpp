#pragma once

#include <deque>
#include <memory>

#include "sink/broker/caution.hpp"
#include "sink/broker/link.hpp"

namespace rowcall::sink::broker {

/// Publishes the shipments of all sources over one link, each stream in order, and turns the
/// answers into verdicts. A message waits for no answer but those of its own key. For one thread.
class Pipeline {
 public:
  explicit Pipeline(std::shared_ptr<const Broker> broker);
  /// Hands back what is still out.
  ~Pipeline();

  void add(std::shared_ptr<Shipment> shipment) { waiting_.push_back({std::move(shipment)}); }
  /// Does all that needs no waiting.
  void advance(const std::stop_token& stop);
  /// Sleeps until `advance` may have work, or `bell` can be read.
  void wait(int bell) const;
  std::optional<Error> trouble() const { return link_ ? link_->hindrance() : std::nullopt; }

 private:
  struct Job {
    std::shared_ptr<Shipment> shipment;
    /// How many of its messages have been published or rejected.
    std::size_t taken = 0;
    /// It has none in the air from this number on.
    std::uint64_t flights_end = 0;
  };

  enum class Offer : std::uint8_t { taken, key_is_busy, link_is_busy };

  void connect();
  void feed();
  /// Gives `taken` once the job has nothing more to send.
  Offer feed(Job& job);
  /// Publishes or rejects the job's next message, unless that must wait.
  Offer offer(Job& job);
  Outgoing next_of(const Job& job) const;
  void settle();
  void settle(Flight& flight);
  /// Hands back the shipments that have nothing in the air and nothing more to send.
  void hand_back();
  void watch_for_silence(const std::stop_token& stop);
  void lose_link(const Error& error);
  void fail_waiting(const Error& error);

  std::shared_ptr<const Broker> broker_;
  const Options& options_;
  std::deque<Job> waiting_;
  /// Those with nothing more to send.
  std::deque<Job> sent_;

  std::optional<Dialling> dialling_;
  std::unique_ptr<Link> link_;
  Flights flights_;
  Caution caution_;
  bool wants_room_ = false;
  Time moved_at_{};
};

}  // namespace rowcall::sink::broker
