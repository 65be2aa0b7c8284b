#include "engine/delivery/lane.hpp"

#include <fmt/core.h>

namespace rowcall::engine {

void Lane::reset() {
  error_.reset();
  rejected_in_a_row_ = 0;
}

void Lane::count(sink::Verdict verdict, std::size_t messages) {
  if (messages == 0) return;
  moved_at_ = now();
  const bool accepted = verdict == sink::Verdict::accepted;
  (accepted ? counts_.accepted : counts_.rejected) += static_cast<std::int64_t>(messages);
  if (accepted) counts_.last_accepted = moved_at_;
}

std::optional<Trouble> Lane::trouble() const {
  const Duration quiet = now() - moved_at_;
  std::optional<Error> error = error_;
  if (is_out() && quiet > std::chrono::milliseconds(500)) {
    if (auto current = target().sink->trouble()) error = std::move(current);
  }
  if (error) return Trouble{target().blame(*error), moved_at_, retry_after_};
  if (!is_out() || quiet < std::chrono::seconds(10)) return std::nullopt;
  return Trouble{.error = Error(ErrorKind::transient,
                                fmt::format("Sink '{}' has accepted nothing for more than 10s.",
                                            target().name)),
                 .since = moved_at_,
                 .only_silent = true};
}

}  // namespace rowcall::engine
