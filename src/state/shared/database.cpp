#include "state/shared/database.hpp"

#include "state/shared/pipeline.hpp"

namespace rowcall::state {
namespace {

// A process that freezes between two statements loses its locks along with its lease.
constexpr std::string_view transaction_settings = R"sql(
  SELECT set_config('search_path', 'rowcall_state', true),
         set_config('application_name', $1, true),
         set_config('idle_in_transaction_session_timeout', $2, true),
         set_config('lock_timeout', '8s', true),
         set_config('synchronous_commit', CASE current_setting('synchronous_commit')
                    WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true))sql";

/// The state has no row to park, and a server that has become a standby is being failed over.
Error as_state_error(const Error& error) {
  constexpr std::string_view read_only = "25006";
  if (error.code() == read_only) return {ErrorKind::transient, error.what(), error.code()};
  if (error.kind() != ErrorKind::bad_data) return error;
  return {ErrorKind::bad_setup, error.what(), error.code()};
}

}  // namespace

SharedDatabase::SharedDatabase(db::postgres::Target target, std::string label,
                               std::size_t most_connections)
    : target_(std::move(target)), label_(std::move(label)), most_connections_(most_connections) {}

SharedDatabase::~SharedDatabase() = default;

std::unique_ptr<SharedDatabase> SharedDatabase::apart(Duration timeout) const {
  db::postgres::Target target = target_;
  target.timeout = timeout;
  return std::make_unique<SharedDatabase>(std::move(target), label_, 1);
}

void SharedDatabase::read(const Work& work) {
  transact("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", work);
}

void SharedDatabase::write(const Work& work) {
  transact("BEGIN ISOLATION LEVEL READ COMMITTED", work);
}

void SharedDatabase::transact(const char* begin, const Work& work) {
  Connection connection = take_place();
  // After any failure the connection is closed, which rolls back.
  try {
    if (!connection || !connection->at_rest())
      connection = std::make_unique<db::postgres::Wire>(target_, Deadline());
    Pipeline sql(*connection);
    sql.run(begin, {}, {});
    sql.run(transaction_settings, {label_, lease_time / std::chrono::milliseconds(1)}, {});
    work(sql);
    sql.run("COMMIT", {}, {});
    sql.wait();
  } catch (const Error& error) {
    const bool is_outage = !connection || connection->closed();
    give_back(nullptr, is_outage ? std::optional(error) : std::nullopt);
    throw as_state_error(error);
  } catch (...) {
    give_back(nullptr, std::nullopt);
    throw;
  }
  give_back(std::move(connection), std::nullopt);
}

SharedDatabase::Connection SharedDatabase::take_place() {
  std::unique_lock lock(mutex_);
  const std::int64_t outages = outages_;
  freed_.wait(lock, [&] { return taken_ < most_connections_ || outages_ != outages; });
  if (outages_ != outages) throw Error(*last_outage_);
  ++taken_;
  if (idle_.empty()) return nullptr;
  Connection connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void SharedDatabase::give_back(Connection connection, const std::optional<Error>& outage) {
  const std::lock_guard lock(mutex_);
  --taken_;
  if (connection) idle_.push_back(std::move(connection));
  if (outage) {
    last_outage_ = outage;
    ++outages_;
    idle_.clear();
  }
  outage ? freed_.notify_all() : freed_.notify_one();
}

}  // namespace rowcall::state
