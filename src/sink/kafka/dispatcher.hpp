#pragma once

#include <functional>
#include <list>
#include <optional>

#include "sink/kafka/kafka_errors.hpp"
#include "sink/kafka/lane.hpp"

namespace rowcall::sink::kafka {

/// Feeds the streams of all sources to one producer, and turns its reports into verdicts. It never
/// waits, and belongs to one thread.
///
/// The producer stops for good at the first batch that a broker refuses, so nothing overtakes that
/// batch. Once it has reported on all that it held, a new producer is given what has no verdict.
class Dispatcher {
 public:
  /// `on_event` is called, on any thread, when there is something for `advance` to do.
  Dispatcher(const Config& config, Trouble& trouble, std::function<void()> on_event);
  /// Hands back every shipment.
  ~Dispatcher();

  void add(std::shared_ptr<Shipment> shipment);
  /// Does all that can be done now. While `busy`, call it often enough to notice a halt.
  void advance();
  bool busy() const { return !lanes_.empty(); }

 private:
  // dispatcher.cpp: the producer's life.
  bool producer_is_fit() const { return !spent_ && batch_bytes_ == wanted_batch_bytes_; }
  void purge_if_wanted();
  void renew_producer();
  void drop_producer();
  void fail_all(const Error& error);
  void hand_back();

  // feeding.cpp
  void feed(Lane& lane);
  /// False if the message, and so its stream, must wait.
  bool offer(Job& job, Ticket& ticket);
  bool produce(Job& job, Ticket& ticket);

  // reports.cpp
  void serve_events();
  void settle(rd_kafka_event_t* reports);
  void settle_failure(rd_kafka_resp_err_t code, const std::vector<Ticket*>& tickets);
  void learn_limit(rd_kafka_event_t* answer);

  const Config& config_;
  Trouble& trouble_;
  std::function<void()> on_event_;
  std::list<Lane> lanes_;
  Topics topics_{config_};
  Load load_;

  /// The producer's `batch.size`, which only a new producer can change.
  std::size_t batch_bytes_ = 0;
  std::size_t wanted_batch_bytes_;
  /// The producer has failed or dropped a message, so it must be given no more.
  bool spent_ = false;
  /// Since when the producer has held only messages of halted streams.
  std::optional<Time> unwanted_since_;
  std::optional<Producer> producer_;
};

}  // namespace rowcall::sink::kafka
