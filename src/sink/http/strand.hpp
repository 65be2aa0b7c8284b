#pragma once

#include <span>
#include <vector>

#include "sink/http/doubts.hpp"
#include "sink/http/request_maker.hpp"

namespace rowcall::sink {

/// Messages of one shipment that go out in order, one request at a time. A request for several
/// that is rejected is sent again in halves, until only the messages to blame are left.
class Strand {
 public:
  /// Deals a shipment out to at most `count` strands. Messages with one key share a strand. The
  /// arguments must outlive the strands.
  static std::vector<Strand> deal(Shipment& shipment, const RequestMaker& maker, Doubts& doubts,
                                  std::size_t count);

  Strand(Shipment& shipment, const RequestMaker& maker, Doubts& doubts)
      : shipment_(shipment), maker_(maker), doubts_(doubts) {}

  /// Gives verdicts by the `answer` to the last request, if there was one, and then the next
  /// request. Null once nothing is left, or the stream is halted.
  const http::Request* turn(const http::Response* answer);

 private:
  std::span<Outcome* const> asked() const;
  void settle(const http::Response& answer);

  Shipment& shipment_;
  const RequestMaker& maker_;
  Doubts& doubts_;
  std::vector<Outcome*> outcomes_;
  /// How many of them have a verdict.
  std::size_t settled_ = 0;
  /// The sizes of the next requests, with the one under way last.
  std::vector<std::size_t> planned_;
  http::Request request_;
};

}  // namespace rowcall::sink
