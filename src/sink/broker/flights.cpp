#include "sink/broker/flights.hpp"

#include <array>

namespace rowcall::sink::broker {

void Flights::add(Flight flight) {
  ++count_by_key_[flight.key];
  (*this)[end_++] = std::move(flight);
  ++unanswered_;
}

void Flights::pop() {
  const auto counted = count_by_key_.find((*this)[first_++].key);
  if (--counted->second == 0) count_by_key_.erase(counted);
}

std::size_t Flights::with_key(std::size_t key) const {
  const auto counted = count_by_key_.find(key);
  return counted == count_by_key_.end() ? 0 : counted->second;
}

Flight* Flights::answer(std::uint64_t number) {
  Flight& flight = (*this)[number];
  if (number < first_ || number >= end_ || flight.answered) return nullptr;
  flight.answered = true;
  --unanswered_;
  return &flight;
}

void Flights::accept(std::uint64_t number, std::int64_t offset) {
  if (Flight* flight = answer(number)) flight->offset = offset;
}

void Flights::refuse(std::uint64_t number, const Error& reason) {
  if (Flight* flight = answer(number)) flight->refusal = reason;
}

void Flights::refuse_id(std::string_view id, const Error& reason) {
  for (std::uint64_t number = first_; number < end_; ++number) {
    const Flight& flight = (*this)[number];
    if (flight.answered) continue;
    std::array<char, 2 * sizeof(Hash)> own{};
    flight.shipment->batch->messages[flight.outcome->message].id.write_hex(own.data());
    if (id == std::string_view(own.data(), own.size())) refuse(number, reason);
  }
}

}  // namespace rowcall::sink::broker
