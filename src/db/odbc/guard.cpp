#include "db/odbc/guard.hpp"

#include "db/adapter.hpp"
#include "db/odbc/worker.hpp"
#include "db/rest.hpp"

namespace rowcall::db::odbc {
namespace {

using Desk = Worker::Desk;

std::shared_ptr<const Page> shared_copy(const Page& page) {
  auto copy = std::make_shared<Page>(page.shared_columns());
  for (std::size_t row = 0; row < page.size(); ++row) copy->add_row(page, row);
  return copy;
}

std::shared_ptr<const Page> shared_row(const Tuple& values) {
  return std::make_shared<const Page>(parameter_row(values));
}

class OdbcConnection final : public Connection, public vendors::Catalogue {
 public:
  OdbcConnection(const Target& target, const Deadline& deadline)
      : target_(std::make_shared<const Target>(target)), worker_(target.who, target.timeout) {
    vendor_ = call(deadline, [target = target_](Desk& desk) {
      desk.session = Session::open(*target, desk.lifeline);
      return &desk.session->link().vendor();
    });
  }

  const vendors::Vendor* vendor() const { return vendor_; }

  Columns describe(const std::string& sql, const Deadline& deadline) override {
    return reconnecting(deadline, [sql](Desk& desk) { return desk.session->describe(sql); });
  }

  std::unique_ptr<Rows> open(const Statement& statement, const Deadline& deadline) override {
    reconnecting(deadline,
                 [sql = statement.sql, row = shared_row(statement.parameters)](Desk& desk) {
                   desk.rows = desk.session->rows(sql, *row);
                   return true;
                 });
    return std::make_unique<RemoteRows>(*this, deadline);
  }

  Answers query_each(const std::string& sql, const Page& parameters, std::size_t most_rows,
                     const Deadline& deadline) override {
    return reconnecting(deadline, [sql, rows = shared_copy(parameters), most_rows](Desk& desk) {
      return desk.session->query_each(sql, *rows, most_rows);
    });
  }

  std::vector<std::int64_t> execute_each(const std::string& sql, const Page& parameters,
                                         const Deadline& deadline) override {
    return call(deadline, [sql, rows = shared_copy(parameters)](Desk& desk) {
      return desk.session->count_each(sql, *rows, rows->size());
    });
  }

  void execute_all(const std::string& sql, const Page& parameters,
                   const Deadline& deadline) override {
    call(deadline, [sql, rows = shared_copy(parameters)](Desk& desk) {
      desk.session->run_each(sql, *rows);
      return true;
    });
  }

  std::int64_t execute(const Statement& statement, const Deadline& deadline) override {
    return call(deadline,
                [sql = statement.sql, row = shared_row(statement.parameters)](Desk& desk) {
                  return desk.session->count_each(sql, *row, 1).front();
                });
  }

  Page look_up(Topic topic, const std::string& schema, const std::string& table,
               const Deadline& deadline) override {
    return reconnecting(deadline,
                        [=](Desk& desk) { return desk.session->look_up(topic, schema, table); });
  }

  void begin(Transaction kind, const Deadline& deadline) override {
    reconnecting(deadline, [kind](Desk& desk) {
      desk.session->begin(kind);
      return true;
    });
  }

  void commit(const Deadline& deadline) override {
    call(deadline, [](Desk& desk) {
      desk.session->commit();
      return true;
    });
  }

  void rollback(const Deadline& deadline) override {
    tidy(deadline, [](Desk& desk) {
      if (desk.session->in_transaction()) desk.session->rollback();
    });
  }

  bool reusable() override { return rest_.begin_if(!worker_.is_abandoned() && *at_rest_); }

  bool works_in_turns() const override { return true; }

 private:
  class RemoteRows final : public Rows {
   public:
    RemoteRows(OdbcConnection& connection, Deadline deadline)
        : connection_(connection), deadline_(std::move(deadline)) {}
    ~RemoteRows() override {
      if (!finished_) connection_.tidy(deadline_, [](Desk& desk) { desk.rows.reset(); });
    }

    Page fetch(const PageLimit& limit) override {
      if (finished_) return Page(columns_);
      auto [page, ended] = connection_.call(deadline_, [limit](Desk& desk) {
        Page fetched = desk.rows->fetch(limit);
        if (desk.rows->finished()) desk.rows.reset();
        return std::pair(std::move(fetched), !desk.rows);
      });
      finished_ = ended;
      columns_ = page.shared_columns();
      return std::move(page);
    }
    bool finished() const override { return finished_; }

   private:
    OdbcConnection& connection_;
    Deadline deadline_;
    std::shared_ptr<const Columns> columns_;
    bool finished_ = false;
  };

  /// `work` may outlive this call, and this connection.
  template <typename Work>
  std::invoke_result_t<Work, Desk&> call(const Deadline& deadline, Work work) {
    rest_.end();
    auto result = std::make_shared<std::optional<std::invoke_result_t<Work, Desk&>>>();
    worker_.run(
        [work = std::move(work), result, at_rest = at_rest_](Desk& desk) {
          const auto note = [&] {
            const Session* session = desk.session.get();
            *at_rest = session != nullptr && !session->link().is_broken() &&
                       !session->in_transaction() && !desk.rows;
          };
          try {
            result->emplace(work(desk));
          } catch (...) {
            note();
            throw;
          }
          note();
        },
        deadline);
    return std::move(result->value());
  }

  template <typename Work>
  std::invoke_result_t<Work, Desk&> reconnecting(const Deadline& deadline, Work work) {
    return call(deadline, [work = std::move(work), rest = rest_, target = target_](Desk& desk) {
      const auto is_lost = [&](const Error& error) {
        return error.kind() == ErrorKind::transient && desk.session->link().is_broken();
      };
      return Rest(rest).end_with([&] { return work(desk); }, is_lost,
                                 [&] { desk.session = Session::open(*target, desk.lifeline); });
    });
  }

  /// For work that closing the connection does as well.
  void tidy(const Deadline& deadline, void (*work)(Desk&)) {
    try {
      const bool broken = call(deadline, [work](Desk& desk) {
        work(desk);
        return desk.session->link().is_broken();
      });
      if (broken) worker_.abandon();
    } catch (const std::exception&) {
      worker_.abandon();
    }
  }

  std::shared_ptr<const Target> target_;
  Worker worker_;
  const vendors::Vendor* vendor_ = nullptr;
  /// Whether the last call left it sound, outside a transaction and with no rows open.
  std::shared_ptr<std::atomic<bool>> at_rest_ = std::make_shared<std::atomic<bool>>();
  Rest rest_;
};

}  // namespace

Guarded connect(const Target& target, const Deadline& deadline) {
  auto connection = std::make_unique<OdbcConnection>(target, deadline);
  const vendors::Vendor* vendor = connection->vendor();
  return {std::move(connection), vendor};
}

}  // namespace rowcall::db::odbc
