#pragma once

#include <span>
#include <vector>

#include "sink/kafka/kafka_errors.hpp"
#include "sink/kafka/lane.hpp"
#include "sink/kafka/progress_topic.hpp"
#include "sink/kafka/topic.hpp"
#include "sink/sink.hpp"

namespace rowcall::sink::kafka {

/// A transactional producer, for one thread at a time. It is good for as long as it commits.
class Transactor {
 public:
  enum class Result : std::uint8_t {
    committed,
    refused,          ///< Messages were rejected before a transaction began, so it is still good.
    aborted,          ///< Messages were rejected by a broker.
    smaller_batches,  ///< Try again with a producer that has `fitting_batch_bytes`.
  };

  /// Fences all earlier producers with this id, and ends their transactions. `trouble` is kept told
  /// why it waits. Throws Error.
  Transactor(const Config& config, const std::string& id, std::size_t batch_bytes, Trouble& trouble,
             const Deadline& deadline);

  /// Unless it commits, the shipments must outlive this. Throws Error.
  Result commit(std::span<Shipment> shipments, std::span<const ProgressTopic::Piece> progress,
                const Deadline& deadline);
  std::size_t fitting_batch_bytes() const { return fitting_batch_bytes_; }

 private:
  struct Slip : Receipt {
    Shipment* shipment = nullptr;
    Outcome* outcome = nullptr;
    Topic* topic = nullptr;
    std::size_t size = 0;

    const Message& message() const { return shipment->batch->messages[outcome->message]; }
  };

  /// Makes the slips. Gives false if it has rejected a message.
  bool vet(std::span<Shipment> shipments, const Deadline& deadline);
  /// Gives the reason for rejecting its message, if there is one.
  std::optional<std::string> vet(Slip& slip, Time began, const Deadline& deadline);
  void send(std::span<const ProgressTopic::Piece> progress, const Deadline& deadline);
  /// Serves the events that come within `wait`. Throws if it is no use going on.
  void serve(Duration wait, const Deadline& deadline);
  void learn_limit(rd_kafka_event_t* event);
  void settle(rd_kafka_event_t* reports);
  void blame(rd_kafka_resp_err_t code, const std::vector<Slip*>& slips);
  /// Repeats one of librdkafka's resumable calls until it ends.
  void persist(rd_kafka_error_t* (*call)(rd_kafka_t*, int), const Deadline& deadline);
  void note_contact();
  /// So that consumers need not wait for the timeout. It gives up soon.
  void abort();

  const Config& config_;
  Trouble& shared_trouble_;
  Trouble trouble_;
  std::optional<Time> unreachable_since_;
  Topics topics_;
  std::size_t batch_bytes_;
  std::size_t fitting_batch_bytes_;

  // Of the transaction under way.
  std::vector<Slip> slips_;
  Load load_;
  /// What the first message to fail has led to.
  std::optional<Result> setback_;
  std::optional<Error> failure_;
  /// A message has been dropped for another's fault.
  bool has_bystanders_ = false;

  Producer producer_;
};

}  // namespace rowcall::sink::kafka
