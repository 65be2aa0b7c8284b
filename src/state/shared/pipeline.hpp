#pragma once

#include "db/postgres/wire.hpp"
#include "state/backend.hpp"

namespace rowcall::state {

/// Sends statements to PostgreSQL without waiting for each answer.
class Pipeline final : public Sql {
 public:
  explicit Pipeline(db::postgres::Wire& wire) : wire_(wire) {}

  void run(std::string_view statement, const std::vector<Parameter>& parameters,
           Reader read) override;
  void wait() override;

 private:
  db::postgres::Wire& wire_;
  /// One for each statement that has not been answered.
  std::vector<Reader> readers_;
  std::size_t bytes_ = 0;
};

}  // namespace rowcall::state
