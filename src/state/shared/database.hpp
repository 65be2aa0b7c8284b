#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "db/postgres/target.hpp"
#include "state/backend.hpp"

namespace rowcall::db::postgres {
class Wire;
}

namespace rowcall::state {

/// How long an instance keeps its sources after its last sign of life, on the database's clock.
inline constexpr Duration lease_time = std::chrono::seconds(6);

/// The PostgreSQL database of a shared state, through a few connections that are made when needed.
/// They keep nothing between transactions, so a pooler may stand between.
class SharedDatabase final : public Backend {
 public:
  /// `label` is the `application_name` of its transactions, and should tell this process from all
  /// others.
  SharedDatabase(db::postgres::Target target, std::string label, std::size_t most_connections);
  ~SharedDatabase() override;

  void read(const Work& work) override;
  void write(const Work& work) override;

  /// The same database through one connection of its own, which gives up after `timeout`.
  std::unique_ptr<SharedDatabase> apart(Duration timeout) const;
  const std::string& label() const { return label_; }

 private:
  using Connection = std::unique_ptr<db::postgres::Wire>;

  void transact(const char* begin, const Work& work);
  /// Waits for a place among the connections. Gives the idle one that came with it, if any.
  Connection take_place();
  void give_back(Connection connection, const std::optional<Error>& outage);

  db::postgres::Target target_;
  std::string label_;
  std::size_t most_connections_;

  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Connection> idle_;
  std::size_t taken_ = 0;
  /// Those who wait share the fate of a call that finds the server gone.
  std::optional<Error> last_outage_;
  std::int64_t outages_ = 0;
};

}  // namespace rowcall::state
