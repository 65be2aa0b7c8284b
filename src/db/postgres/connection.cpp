#include "db/postgres/connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/postgres/channel.hpp"
#include "db/postgres/lock_holders.hpp"
#include "db/postgres/rows.hpp"
#include "db/postgres/rules.hpp"
#include "db/rest.hpp"

namespace rowcall::db::postgres {
namespace {

/// A SELECT's count is of the rows that it gave, which says nothing of what its functions changed.
std::int64_t rows_changed(PGresult* result) {
  constexpr std::array<std::string_view, 4> verbs{"UPDATE", "DELETE", "INSERT", "MERGE"};
  const std::string_view tag = PQcmdStatus(result);
  if (std::ranges::count(verbs, tag.substr(0, tag.find(' '))) == 0) return -1;
  return parse_number<std::int64_t>(PQcmdTuples(result)).value_or(-1);
}

const char* begin_statement(Transaction kind) {
  if (kind == Transaction::write) return "BEGIN ISOLATION LEVEL READ COMMITTED";
  if (kind == Transaction::write_snapshot) return "BEGIN ISOLATION LEVEL REPEATABLE READ";
  return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
}

class PostgresConnection final : public Connection {
 public:
  PostgresConnection(Target target, std::shared_ptr<Descriptions> shared, const Deadline& deadline)
      : target_(std::move(target)),
        shared_(std::move(shared)),
        channel_(target_, shared_, deadline) {}

  Columns describe(const std::string& sql, const Deadline& deadline) override {
    const auto layout =
        reconnecting(deadline, [&] { return channel_.describe(sql, deadline); })->layout;
    return layout->cursors().empty() ? layout->columns() : Columns();
  }

  std::unique_ptr<Rows> open(const Statement& statement, const Deadline& deadline) override {
    return reconnecting(deadline, [&]() -> std::unique_ptr<Rows> {
      if (!wire().in_transaction()) return stream(statement, deadline);
      const auto cursors = channel_.recall(statement.sql, deadline)->layout->cursors();
      auto rows = stream(statement, deadline);
      return cursors.empty() ? std::move(rows) : follow_cursor(std::move(rows), cursors, deadline);
    });
  }

  Answers query_each(const std::string& sql, const Page& parameters, std::size_t most_rows,
                     const Deadline& deadline) override {
    return reconnecting(deadline, [&] {
      const auto description = channel_.describe(sql, deadline);
      const Layout& layout = *description->layout;
      Answers answers{layout.new_page(), {}};
      std::size_t seen = 0;
      const auto take = [&](const Result& result) {
        if (answers.ends.empty() && seen == 0 && !layout.fits(result.get()))
          throw changed_columns();
        if (!is_row(result)) {
          answers.ends.push_back(static_cast<std::uint32_t>(answers.page.size()));
          seen = 0;
        } else if (seen++ < most_rows) {
          layout.read_row(result.get(), answers.page);
          require_whole(answers.page);
        }
      };
      channel_.run_each(sql, *description, parameters, parameters.size(), take, deadline);
      return answers;
    });
  }

  std::vector<std::int64_t> execute_each(const std::string& sql, const Page& parameters,
                                         const Deadline& deadline) override {
    return count_each(sql, parameters, parameters.size(), deadline);
  }

  std::int64_t execute(const Statement& statement, const Deadline& deadline) override {
    return count_each(statement.sql, parameter_row(statement.parameters), 1, deadline).front();
  }

  void begin(Transaction kind, const Deadline& deadline) override {
    if (wire().in_transaction())
      throw Error(ErrorKind::bad_setup, "A transaction is already open.");
    reconnecting(deadline, [&] { channel_.begin(begin_statement(kind), deadline); });
  }

  /// A snapshot dates from before any wait within its transaction. So the wait is for the session's
  /// lock, which outlasts the chain into a new transaction and is then traded for that one's. All
  /// is one exchange, so neither a pooler nor a frozen client can come in between.
  void await_turn(const std::string& key, const std::string& silence, const Deadline& deadline) {
    try {
      reconnecting(deadline, [&] {
        deadline.check(target_.who);
        wire().send("SELECT pg_advisory_lock($1::bigint)", std::array{key.c_str()});
        channel_.send_begin("COMMIT AND CHAIN");
        wire().send(
            "SELECT set_config('idle_in_transaction_session_timeout', $2, true), "
            "pg_advisory_xact_lock($1::bigint), pg_advisory_unlock($1::bigint)",
            std::array{key.c_str(), silence.c_str()});
        wire().finish(deadline);
      });
    } catch (const Error&) {
      wire().close();  // A rollback would leave the session's lock.
      throw;
    }
  }

  void commit(const Deadline& deadline) override {
    if (channel_.command("COMMIT", deadline) == "COMMIT") return;
    throw Error(ErrorKind::transient,
                fmt::format("{} rolled the transaction back after an earlier error.", target_.who));
  }

  void rollback(const Deadline& deadline) override {
    try {
      if (wire().in_transaction()) channel_.command("ROLLBACK", deadline);
    } catch (const Error&) {
      wire().close();  // That rolls back too.
    }
  }

  bool reusable() override { return rest_.begin_if(!listening_ && wire().at_rest()); }

  void listen(const std::string& channel, const Deadline& deadline) override {
    listening_ = true;
    channel_.command("LISTEN " + double_quoted(channel), deadline);
    last_heard_ = now();
  }

  std::vector<std::string> notifications(const Deadline& deadline) override {
    while (true) {
      if (deadline.cancelled()) deadline.check(target_.who);
      if (now() - last_heard_ >= target_.timeout) {
        // A frozen server keeps its socket open, so only a question shows that it is alive.
        channel_.command("SELECT", Deadline(deadline.stop_token()));
        last_heard_ = now();
      }
      std::vector<std::string> channels = wire().notifications(deadline);
      if (!channels.empty() || deadline.expired()) return channels;
    }
  }

 private:
  Wire& wire() { return channel_.wire(); }

  template <typename Call>
  std::invoke_result_t<Call> reconnecting(const Deadline& deadline, const Call& call) {
    const auto is_lost = [&](const Error& error) {
      return wire().closed() && (error.code().starts_with("08") || error.code().starts_with("57P"));
    };
    try {
      return rest_.end_with(call, is_lost, [&] { channel_ = Channel(target_, shared_, deadline); });
    } catch (const Error& error) {
      if (error.code() != "timeout" || !wire().closed()) throw;
      throw with_lock_holders(error, target_, deadline);
    }
  }

  Error changed_columns() const {
    return {ErrorKind::transient,
            fmt::format("{} changed the columns of a statement while it ran.", target_.who)};
  }

  std::unique_ptr<Rows> stream(const Statement& statement, const Deadline& deadline) {
    const bool in_transaction = wire().in_transaction();
    const Page parameters = parameter_row(statement.parameters);
    // Outside a transaction a statement only reads, so it may run again once its types are known.
    for (int tries = in_transaction ? 1 : 2; tries > 0; --tries) {
      const auto description = channel_.recall(statement.sql, deadline);
      Result first = channel_.start(statement.sql, *description, parameters, deadline);
      const auto layout = channel_.layout_of(first.get(), *description);
      if (layout != description->layout) channel_.forget(statement.sql);
      if (layout) {
        return std::make_unique<StreamedRows>(wire(), std::move(first), layout, in_transaction,
                                              deadline);
      }
      wire().finish(deadline);
    }
    throw changed_columns();
  }

  std::unique_ptr<Rows> follow_cursor(std::unique_ptr<Rows> rows,
                                      const std::vector<std::size_t>& columns,
                                      const Deadline& deadline) {
    const Statement fetch{cursor_statement(std::move(rows), columns, target_.who)};
    // The last cursor of this name may have had other columns.
    channel_.forget(fetch.sql);
    return stream(fetch, deadline);
  }

  std::vector<std::int64_t> count_each(const std::string& sql, const Page& parameters,
                                       std::size_t runs, const Deadline& deadline) {
    rest_.end();
    std::vector<std::int64_t> counts;
    counts.reserve(runs);
    const auto take = [&](const Result& result) {
      if (!is_row(result)) counts.push_back(rows_changed(result.get()));
    };
    channel_.run_each(sql, *channel_.describe_for(sql, parameters, deadline), parameters, runs,
                      take, deadline);
    return counts;
  }

  Target target_;
  std::shared_ptr<Descriptions> shared_;
  Channel channel_;
  Rest rest_;
  bool listening_ = false;
  Time last_heard_ = now();
};

}  // namespace

std::unique_ptr<Connection> connect(const Target& target, std::shared_ptr<Descriptions> shared,
                                    const Deadline& deadline) {
  return std::make_unique<PostgresConnection>(target, std::move(shared), deadline);
}

void await_turn(Connection& connection, const std::string& key, const std::string& silence,
                const Deadline& deadline) {
  if (auto* own = dynamic_cast<PostgresConnection*>(&connection))
    own->await_turn(key, silence, deadline);
}

}  // namespace rowcall::db::postgres
