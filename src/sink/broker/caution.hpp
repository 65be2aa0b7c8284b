#pragma once

#include <map>
#include <string>

#include "sink/broker/flights.hpp"

namespace rowcall::sink::broker {

/// Neither broker can be told to drop what follows a message that it refuses. So a message that
/// may well be refused flies alone: nothing passes it, and no other takes its blame. This learns,
/// for one link, which those are.
class Caution {
 public:
  bool sends_alone(std::string_view destination, std::size_t size) const;
  void accepted(const Flight& flight);
  void refused(const Flight& flight, ErrorKind kind);

 private:
  /// Past this many, destinations are taken to be matched by a wildcard, and are not tried alone.
  static constexpr std::size_t most_tried = 256;
  /// A queue that was full is likely to be so again.
  static constexpr int alone_after_overflow = 1000;

  /// How many more messages go alone, by destination.
  std::map<std::string, int, std::less<>> trials_;
  std::size_t largest_accepted_ = 0;
};

}  // namespace rowcall::sink::broker
