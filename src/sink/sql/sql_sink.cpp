#include "sink/sql/sql_sink.hpp"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <mutex>

#include "db/adapter.hpp"
#include "db/idioms.hpp"
#include "sink/sql/progress.hpp"
#include "sink/worker.hpp"

namespace rowcall::sink {
namespace sql {
namespace {

using namespace std::chrono_literals;

/// Well within a poll's usual timeout, so that the status can name the cause.
constexpr Duration longest_wait_for_a_source = 5s;

void add_items(Shipment& shipment, std::vector<Item>& items) {
  for (Outcome& outcome : shipment.outcomes) items.push_back({&shipment, &outcome});
}

void reject(std::span<const Item> items, std::span<const Writer::Culprit> culprits) {
  for (const auto& [item, reason] : culprits)
    items[item].shipment->reject(*items[item].outcome, reason);
}

/// Empty unless whoever writes to the database locks all of it.
std::string locked_file(db::Database& database, const Deadline& deadline) {
  const std::string_view query = database.dialect().idioms().writes().locked_file;
  if (query.empty()) return {};
  return std::string(
      database.connect(deadline)->query({std::string(query)}, deadline).at(0, 0).text);
}

class SqlSink final : public Sink {
 public:
  SqlSink(const Settings& settings, std::shared_ptr<db::Database> database)
      : options_(Options::read(settings)), database_(std::move(database)) {
    const Settings* at = &settings["statement"];
    try {
      if (at->given) OwnStatement::parse(at->text, database_->dialect());
      at = &settings["progress_table"];
      if (options_.exactly_once) progress_.emplace(at->text, database_->dialect());
    } catch (const Error& error) {
      at->fail(fmt::format("{}: {}", at->name, error.what()));
    }
  }

  std::string check(const Deadline& deadline) override {
    Writer writer(*database_, options_);
    const std::string reached = fmt::format("Connected to database '{}', where it {}.",
                                            database_->name(), writer.loader(deadline).purpose());
    return progress_ ? reached + " " + progress_->check(writer, deadline) : reached;
  }

  void expect(const Feed& feed) override {
    if (feed.held != nullptr) refuse_to_share_a_file(feed);
    if (feed.held == database_.get()) shares_database_ = true;
    if (feed.checking == nullptr || feed.records == nullptr) return;
    Writer writer(*database_, options_);
    Loader& loader = writer.loader(*feed.checking);
    writer.transact([&](const Access& access) { loader.try_out(*feed.records, access); }, false,
                    *feed.checking);
  }

  void write(std::shared_ptr<Shipment> shipment) override { worker_.add(std::move(shipment)); }
  std::size_t largest_shipment() const override { return 5000; }

  bool is_exactly_once() const override { return options_.exactly_once; }

  Claimed claim(const std::string& key, const Deadline& deadline) override {
    if (!progress_) return Sink::claim(key, deadline);
    const Turn turn(*this, deadline);
    auto [ticket, progress] = progress_->claim(key, writer_, deadline);
    return {std::make_unique<SqlClaim>(*this, std::move(ticket)), std::move(progress)};
  }

 private:
  /// The right to use the writer.
  class Turn {
   public:
    Turn(SqlSink& sink, const Deadline& deadline) : sink_(sink) {
      std::unique_lock lock(sink_.mutex_);
      const auto is_free = [&] { return !sink_.writer_is_busy_; };
      while (
          !sink_.writer_freed_.wait_for(lock, deadline.stop_token(), deadline.remaining(), is_free))
        deadline.check(db::subject(sink_.database_->name()));
      sink_.writer_is_busy_ = true;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      const std::scoped_lock lock(sink_.mutex_);
      sink_.writer_is_busy_ = false;
      sink_.writer_freed_.notify_one();
    }

   private:
    SqlSink& sink_;
  };

  class SqlClaim final : public Claim {
   public:
    SqlClaim(SqlSink& sink, ProgressTable::Ticket ticket)
        : sink_(sink), ticket_(std::move(ticket)) {}

    bool commit(std::span<Shipment> shipments, std::string_view progress,
                const Deadline& deadline) override {
      std::vector<Item> items;
      for (Shipment& shipment : shipments) add_items(shipment, items);
      const auto save = [&](const Access& access) {
        ProgressTable::save(ticket_, progress, access);
      };
      const std::vector<Writer::Culprit> culprits = sink_.commit(items, save, deadline);
      reject(items, culprits);
      return culprits.empty();
    }

   private:
    SqlSink& sink_;
    ProgressTable::Ticket ticket_;
  };

  void refuse_to_share_a_file(const Feed& feed) {
    if (database_->dialect().idioms().writes().locked_file.empty()) return;
    const Deadline deadline = feed.checking != nullptr ? *feed.checking : Deadline().within(5s);
    std::error_code missing;
    if (!std::filesystem::equivalent(locked_file(*feed.held, deadline),
                                     locked_file(*database_, deadline), missing))
      return;
    throw Error(
        ErrorKind::bad_setup,
        fmt::format("The source '{}' locks its SQLite file until its rows are delivered, so "
                    "a sink cannot write to that file. Write to another, use a table "
                    "source, or copy the rows in the source's own marking statement.",
                    feed.source));
  }

  /// As `Writer::commit`.
  std::vector<Writer::Culprit> commit(std::span<const Item> items, const Writer::Work& first,
                                      const Deadline& deadline) {
    const bool stops = !items.empty() && items.front().shipment->stream->halt_on_rejection;
    const bool may_meet_source = shares_database_;
    const auto start = [&](const Access& access) {
      if (first) first(access);
      if (!may_meet_source) return;
      access.dialect.idioms().limit_lock_waits(access.connection, longest_wait_for_a_source,
                                               deadline);
    };
    const Turn turn(*this, deadline);
    try {
      return writer_.commit(items, start, stops, deadline);
    } catch (const Error& error) {
      if (!may_meet_source || !database_->dialect().idioms().is_lock_timeout(error)) throw;
      throw Error(ErrorKind::transient,
                  fmt::format("{} A source keeps the rows that it polls locked until they are "
                              "delivered, so the sink must neither change them nor point to them "
                              "with a foreign key.",
                              error.what()));
    }
  }

  void send(Shipment& shipment, const Deadline& closing) {
    if (shipment.stream->halted) return;
    std::vector<Item> items;
    add_items(shipment, items);
    while (!items.empty()) {
      const std::vector<Writer::Culprit> culprits = commit(items, {}, closing);
      if (culprits.empty()) break;
      reject(items, culprits);
      if (shipment.stream->halt_on_rejection) items.resize(culprits.front().item);
      std::erase_if(items,
                    [](const Item& item) { return item.outcome->verdict == Verdict::rejected; });
    }
    for (const Item& item : items) item.outcome->verdict = Verdict::accepted;
  }

  Options options_;
  std::shared_ptr<db::Database> database_;
  std::optional<ProgressTable> progress_;
  /// Whether one of its sources holds a transaction in the same database.
  std::atomic<bool> shares_database_ = false;

  std::mutex mutex_;
  std::condition_variable_any writer_freed_;
  bool writer_is_busy_ = false;
  Writer writer_{*database_, options_};
  Worker worker_{
      Worker::Takes::one_at_a_time,
      [this](Shipments shipments, const Deadline& closing) { send(*shipments.front(), closing); }};
};

}  // namespace
}  // namespace sql

Kind sql_kind() {
  return {.setting = sql::sql_setting(),
          .make_with_databases = [](const Settings& settings,
                                    const db::FindDatabase& find) -> std::unique_ptr<Sink> {
            return std::make_unique<sql::SqlSink>(settings, find(settings["database"]));
          }};
}

}  // namespace rowcall::sink
