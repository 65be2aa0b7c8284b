#include "sink/http/doubts.hpp"

#include <fmt/core.h>

namespace rowcall::sink {

std::optional<Error> Doubts::weigh(const Hash& id, const http::Response& answer) {
  if (answer.error && answer.error->kind() != ErrorKind::bad_data) {
    // A gateway that has given up waiting says 5xx.
    if (answer.status == 0 || answer.status == 409 || answer.status >= 500) since_[id] = now();
    return answer.error;
  }
  const auto doubt = since_.find(id);
  if (doubt == since_.end()) return answer.error;
  if (answer.status == 409 && (now() - doubt->second) / 10 < timeout_) {
    return Error(ErrorKind::transient,
                 fmt::format("{} answered with status 409, and may still be working on an earlier "
                             "attempt.",
                             origin_),
                 "409");
  }
  since_.erase(doubt);
  return answer.error;
}

}  // namespace rowcall::sink
