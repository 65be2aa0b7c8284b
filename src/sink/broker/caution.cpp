#include "sink/broker/caution.hpp"

#include <algorithm>

namespace rowcall::sink::broker {

bool Caution::sends_alone(std::string_view destination, std::size_t size) const {
  if (size > largest_accepted_) return true;
  const auto known = trials_.find(destination);
  return known == trials_.end() ? trials_.size() < most_tried : known->second > 0;
}

void Caution::accepted(const Flight& flight) {
  if (!flight.alone) return;
  largest_accepted_ = std::max(largest_accepted_, flight.size);
  if (const auto known = trials_.find(flight.destination); known != trials_.end())
    known->second = std::max(known->second - 1, 0);
  else if (trials_.size() < most_tried)
    trials_.emplace(flight.destination, 0);
}

void Caution::refused(const Flight& flight, ErrorKind kind) {
  if (kind == ErrorKind::bad_data) {
    if (flight.size <= largest_accepted_)
      largest_accepted_ = 0;  // A limit is lower than it seemed.
  } else {
    trials_[std::string(flight.destination)] =
        kind == ErrorKind::transient ? alone_after_overflow : 1;
  }
}

}  // namespace rowcall::sink::broker
