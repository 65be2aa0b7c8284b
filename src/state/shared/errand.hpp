#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/clock.hpp"
#include "state/backend.hpp"

namespace rowcall::state {

/// A request to an instance, which travels through the state and is carried out at most once.
class Errand {
 public:
  /// Posts it. Throws Error, as `await` does.
  Errand(Backend& database, std::int64_t instance, const std::string& request);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  /// Withdraws it, unless it has been taken.
  ~Errand();

  /// The answer, or nothing if the instance has gone without taking the request.
  std::optional<std::string> await(const Deadline& deadline);

 private:
  /// Gives whether it may have been taken.
  bool withdraw();

  Backend& database_;
  /// 0 if it is not in the state.
  std::int64_t id_ = 0;
};

/// The requests that `instance` has yet to answer, by id, which can then no longer be withdrawn.
/// Those taken earlier are among them, since the answer to that call may have been lost.
std::map<std::int64_t, std::string> take_errands(Backend& database, std::int64_t instance);
void answer_errand(Backend& database, std::int64_t id, const std::string& answer);

}  // namespace rowcall::state
