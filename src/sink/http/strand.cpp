#include "sink/http/strand.hpp"

#include <string_view>
#include <unordered_map>

namespace rowcall::sink {

std::vector<Strand> Strand::deal(Shipment& shipment, const RequestMaker& maker, Doubts& doubts,
                                 std::size_t count) {
  const Batch& batch = *shipment.batch;
  std::vector<Strand> strands;
  std::unordered_map<std::string_view, std::size_t> strand_of_key;
  for (Outcome& outcome : shipment.outcomes) {
    std::size_t strand = 0;
    if (count > 1) {
      // New keys go to each strand in turn, enough at a time to fill a request.
      const std::size_t next = strand_of_key.size() / maker.most_messages() % count;
      const std::string_view key = batch.text(batch.messages[outcome.message].key);
      strand = strand_of_key.try_emplace(key, next).first->second;
    }
    if (strand == strands.size()) strands.emplace_back(shipment, maker, doubts);
    strands[strand].outcomes_.push_back(&outcome);
  }
  return strands;
}

const http::Request* Strand::turn(const http::Response* answer) {
  if (answer != nullptr) settle(*answer);
  while (settled_ < outcomes_.size() && !shipment_.stream->halted) {
    if (planned_.empty())
      planned_.push_back(maker_.take(*shipment_.batch, std::span(outcomes_).subspan(settled_)));
    try {
      request_ = maker_.make(*shipment_.batch, asked());
      return &request_;
    } catch (const Error& error) {
      settle({.error = error});
    }
  }
  return nullptr;
}

std::span<Outcome* const> Strand::asked() const {
  return std::span(outcomes_).subspan(settled_, planned_.back());
}

void Strand::settle(const http::Response& answer) {
  const std::span<Outcome* const> outcomes = asked();
  planned_.pop_back();
  const std::optional<Error> error =
      doubts_.weigh(shipment_.batch->messages[outcomes.front()->message].id, answer);
  if (error && error->kind() != ErrorKind::bad_data) {
    shipment_.retry_after = std::max(shipment_.retry_after, answer.retry_after);
    shipment_.fail(*error);
    return;
  }
  if (error && outcomes.size() > 1) {
    planned_.push_back(outcomes.size() - outcomes.size() / 2);
    planned_.push_back(outcomes.size() / 2);
    return;
  }
  for (Outcome* outcome : outcomes) {
    if (answer.status != 0) outcome->status = static_cast<std::int16_t>(answer.status);
    if (error) {
      shipment_.reject(*outcome, error->what());
    } else {
      outcome->verdict = Verdict::accepted;
    }
  }
  settled_ += outcomes.size();
}

}  // namespace rowcall::sink
