#include "simulation/receiver.hpp"

#include <algorithm>
#include <deque>

#include "simulation/subject.hpp"

namespace rowcall::simulation {
namespace {

struct Line {
  World& world;
  Checker& checker;
  Receiver& receiver;
  Process& process;

  /// Gives the checker's numbers for the records of the message.
  std::vector<std::size_t> store(const sink::Shipment& shipment,
                                 const sink::Outcome& outcome) const {
    const Batch& batch = *shipment.batch;
    const Message& message = batch.messages[outcome.message];
    std::vector<std::size_t> arrivals;
    for (std::uint32_t record = message.first_record; record < message.end_record; ++record) {
      arrivals.push_back(checker.arrived(
          {receiver.number, subject_of(*batch.records, record), message.id, batch.late, &process}));
    }
    return arrivals;
  }

  /// Gives whether it has.
  bool reject_if_bad(sink::Shipment& shipment, sink::Outcome& outcome) const {
    const Batch& batch = *shipment.batch;
    const std::int64_t serial =
        subject_of(*batch.records, batch.messages[outcome.message].first_record).serial;
    if (world.now() >= receiver.mended_at || !checker.is_bad(serial, receiver.number)) return false;
    world.note("{} rejects change {}", receiver.service.name, serial);
    shipment.reject(outcome, "It is bad.");
    return true;
  }

  void call(const Deadline& deadline, const std::function<void()>& work) const {
    world.call(process, receiver.service, Fault::sink_error, true, deadline, work);
  }
};

/// Sends one request at a time, on a thread of its own.
class StreamSink final : public sink::Sink {
 public:
  explicit StreamSink(const Line& line)
      : line_(line), thread_(line.world.scheduler.start(line.process, [this] { work(); })) {}
  ~StreamSink() override {
    is_closing_ = true;
    line_.world.scheduler.raise(this);
    line_.world.scheduler.join(thread_);
  }

  std::string check(const Deadline& /*deadline*/) override { return {}; }
  std::size_t largest_shipment() const override { return line_.receiver.largest_shipment; }

  void write(std::shared_ptr<sink::Shipment> shipment) override {
    if (line_.process.knows_it && !line_.process.is_dead)
      line_.checker.fail("Sent without a lease.");
    queue_.push_back(std::move(shipment));
    line_.world.scheduler.raise(this);
  }

  std::optional<Error> trouble() const override {
    if (!is_waiting_) return std::nullopt;
    return Error(ErrorKind::transient, "It cannot be reached.");
  }

 private:
  void work() {
    while (!is_closing_ || !queue_.empty()) {
      if (queue_.empty()) {
        line_.world.scheduler.wait(this);
        continue;
      }
      sink::Shipment& shipment = *queue_.front();
      const std::vector<std::size_t> accepted = send(shipment);
      for (const std::size_t arrival : accepted) {
        if (!line_.process.is_dead) line_.checker.confirm(arrival);
      }
      shipment.done();
      queue_.pop_front();
    }
  }

  /// Gives the arrivals that it has confirmed.
  std::vector<std::size_t> send(sink::Shipment& shipment) {
    std::vector<std::size_t> confirmed;
    for (std::span rest(shipment.outcomes); !rest.empty();) {
      wait_out_outage(*shipment.stream);
      if (shipment.stream->halted || is_closing_) break;
      const auto request =
          rest.first(std::min<std::size_t>(rest.size(), line_.world.is_bulky ? 150 : 1));
      rest = rest.subspan(request.size());
      std::vector<std::pair<sink::Outcome*, std::size_t>> stored;
      const auto store = [&] {
        for (sink::Outcome& outcome : request) {
          if (!line_.reject_if_bad(shipment, outcome)) {
            for (const std::size_t arrival : line_.store(shipment, outcome))
              stored.emplace_back(&outcome, arrival);
          } else if (shipment.stream->halted) {
            break;
          }
        }
      };
      try {
        line_.call({}, std::cref(store));
      } catch (const Error& error) {
        shipment.fail(Error(ErrorKind::transient, error.what()));
        break;
      }
      for (const auto& [outcome, arrival] : stored) {
        outcome->verdict = sink::Verdict::accepted;
        confirmed.push_back(arrival);
      }
      // Large shipments are too rare to leave their fate to the usual faults.
      if (request.size() > 1 && !rest.empty() && line_.world.dice.one_in(2))
        line_.world.take_down(line_.receiver.service);
    }
    return confirmed;
  }

  void wait_out_outage(const sink::Stream& stream) {
    is_waiting_ = true;
    while (line_.receiver.is_patient && line_.world.is_down(line_.receiver.service) &&
           !stream.halted && !is_closing_) {
      line_.world.scheduler.sleep(std::chrono::milliseconds(100));
    }
    is_waiting_ = false;
  }

  Line line_;
  std::deque<std::shared_ptr<sink::Shipment>> queue_;
  bool is_closing_ = false;
  bool is_waiting_ = false;
  Scheduler::Thread* thread_;
};

class ModelClaim final : public sink::Claim {
 public:
  explicit ModelClaim(const Line& line) : line_(line), number_(++line.receiver.claims) {}

  bool commit(std::span<sink::Shipment> shipments, std::string_view progress,
              const Deadline& deadline) override {
    bool has_rejected = false;
    line_.call(deadline, [&] {
      if (number_ != line_.receiver.claims) {
        line_.world.note("{} fences process {}", line_.receiver.service.name, line_.process.number);
        line_.world.count("fenced transactions");
        throw Error(ErrorKind::transient, "Another has claimed it.");
      }
      for (sink::Shipment& shipment : shipments) {
        for (sink::Outcome& outcome : shipment.outcomes)
          has_rejected |= line_.reject_if_bad(shipment, outcome);
      }
      if (has_rejected) return;
      for (const sink::Shipment& shipment : shipments) {
        for (const sink::Outcome& outcome : shipment.outcomes) line_.store(shipment, outcome);
      }
      line_.receiver.checkpoint = progress;
      line_.world.note("{} commits a checkpoint of process {}", line_.receiver.service.name,
                       line_.process.number);
    });
    // Retries that go through are too rare to leave their fate to the usual faults.
    const auto is_late = [](const sink::Shipment& shipment) { return shipment.batch->late; };
    if (!has_rejected && line_.world.now() >= line_.receiver.mended_at &&
        std::ranges::any_of(shipments, is_late) && line_.world.dice.one_in(2)) {
      line_.world.lose_answer(line_.receiver.service);
    }
    return !has_rejected;
  }

 private:
  Line line_;
  int number_;
};

class TransactionSink final : public sink::Sink {
 public:
  explicit TransactionSink(const Line& line) : line_(line) {}

  std::string check(const Deadline& /*deadline*/) override { return {}; }
  bool is_exactly_once() const override { return true; }
  void write(std::shared_ptr<sink::Shipment> /*shipment*/) override {
    line_.checker.fail("Sent outside a transaction.");
  }

  sink::Claimed claim(const std::string& /*key*/, const Deadline& deadline) override {
    sink::Claimed claimed;
    line_.call(deadline, [&] {
      line_.world.note("process {} claims {}", line_.process.number, line_.receiver.service.name);
      claimed = {std::make_unique<ModelClaim>(line_), line_.receiver.checkpoint};
    });
    return claimed;
  }

 private:
  Line line_;
};

}  // namespace

std::shared_ptr<sink::Sink> make_sink(World& world, Checker& checker, Receiver& receiver,
                                      Process& process) {
  const Line line{world, checker, receiver, process};
  if (world.scenario.exactly_once[receiver.number]) return std::make_shared<TransactionSink>(line);
  return std::make_shared<StreamSink>(line);
}

}  // namespace rowcall::simulation
