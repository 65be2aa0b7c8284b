#pragma once

#include <cstdint>
#include <string>

#include "core/error.hpp"

namespace rowcall::auth {

/// A wrong call, with the HTTP status that says in which way.
class Refusal : public UsageError {
 public:
  enum Status : std::uint16_t {
    unknown_caller = 401,
    forbidden = 403,
    missing = 404,
    wrong_method = 405,
    conflict = 409,
    too_large = 413,
    not_json = 415,
    unknown_host = 421,
    too_many = 429,
    busy = 503,
  };

  Refusal(Status status, const std::string& message) : UsageError(message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace rowcall::auth
