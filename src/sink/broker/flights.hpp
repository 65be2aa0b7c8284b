#pragma once

#include <memory_resource>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sink/sink.hpp"

namespace rowcall::sink::broker {

struct Outgoing {
  const Batch& batch;
  const Message& message;
  /// Its routing key or subject.
  std::string_view destination;
};

/// A message that has been published.
struct Flight {
  Shipment* shipment = nullptr;
  Outcome* outcome = nullptr;
  std::string_view destination;
  /// A hash of its stream and its key.
  std::size_t key = 0;
  std::size_t size = 0;
  /// Nothing else is in the air with it.
  bool alone = false;
  /// An earlier message of its stream failed, so whatever the answer, it must follow that again.
  bool out_of_turn = false;

  bool answered = false;
  std::optional<Error> refusal;
  std::int64_t offset = -1;
};

/// The messages in the air on one link, numbered from 1. Answers come in any order, and only a
/// message's first one counts. Answers to unknown numbers are ignored.
class Flights {
 public:
  explicit Flights(std::size_t most) : ring_(most) {}

  void accept(std::uint64_t number, std::int64_t offset = -1);
  /// `bad_data` rejects the message, and any other kind leaves it unconfirmed.
  void refuse(std::uint64_t number, const Error& reason);
  /// As `refuse`, by the message's id in hexadecimal.
  void refuse_id(std::string_view id, const Error& reason);

  /// The numbers in the air are [first, end).
  std::uint64_t first() const { return first_; }
  std::uint64_t end() const { return end_; }
  bool empty() const { return first_ == end_; }
  bool full() const { return end_ - first_ == ring_.size(); }
  std::size_t unanswered() const { return unanswered_; }
  std::size_t with_key(std::size_t key) const;

  Flight& operator[](std::uint64_t number) { return ring_[number % ring_.size()]; }
  void add(Flight flight);
  /// Drops the first, which must be answered.
  void pop();
  /// Numbers from 1 again, for a new link. None must be in the air.
  void restart() { first_ = end_ = 1; }

 private:
  /// Null unless this is its first answer.
  Flight* answer(std::uint64_t number);

  std::vector<Flight> ring_;
  std::uint64_t first_ = 1;
  std::uint64_t end_ = 1;
  std::size_t unanswered_ = 0;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<std::size_t, std::size_t> count_by_key_{&pool_};
};

}  // namespace rowcall::sink::broker
