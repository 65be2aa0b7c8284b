#include "db/postgres/channel.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "db/adapter.hpp"
#include "db/postgres/rules.hpp"

namespace rowcall::db::postgres {
namespace {

constexpr std::size_t own_description_bytes = std::size_t{512} << 10U;
/// A statement with more is made for one list of values, and seldom comes again.
constexpr int most_shared_parameters = 16;
constexpr std::size_t batch_runs = 1000;
constexpr std::size_t batch_bytes = std::size_t{256} << 10U;

std::string local_setting(std::string_view name, std::string_view value) {
  return fmt::format("pg_catalog.set_config('{}','{}',true)", name, value);
}

/// Whether `codecs` write each value as it is, which a parameter of any type reads rightly.
bool are_plain(const Page& values, const Codecs& codecs) {
  if (values.width() != codecs.size()) return false;
  for (std::size_t column = 0; column < values.width(); ++column) {
    if (codecs[column]->type() == Type::binary) return false;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const Value value = values.at(row, column);
      if (!value.is_null() && value.type != Type::integer && value.type != Type::boolean)
        return false;
    }
  }
  return true;
}

}  // namespace

Channel::Channel(const Target& target, std::shared_ptr<Descriptions> shared,
                 const Deadline& deadline)
    : wire_(target, deadline),
      shared_descriptions_(std::move(shared)),
      own_descriptions_(std::make_unique<Descriptions>(own_description_bytes)) {
  // TimeZone and the order of day and month are left alone, since users' SQL depends on them.
  std::string settings =
      fmt::format("SELECT {},{},{},{}", local_setting("DateStyle", "ISO"),
                  local_setting("IntervalStyle", "postgres"), local_setting("bytea_output", "hex"),
                  local_setting("extra_float_digits", "3"));
  // Such a database holds any bytes, and would fail a whole query for one that is not UTF-8.
  if (wire_.server_setting("server_encoding") == "SQL_ASCII") {
    settings += "," + local_setting("client_encoding", "SQL_ASCII");
  }
  // With this the server stops a statement soon after the connection is closed.
  const std::string watch = local_setting("client_connection_check_interval", "100ms");
  try {
    command("SELECT " + watch, deadline);
    settings += "," + watch;
  } catch (const Error&) {
    // Servers before version 14, and those on Windows, refuse it.
    if (wire_.closed()) throw;
  }
  reading_settings_ = settings + "," + local_setting("transaction_read_only", "on");
  // If this machine vanishes, its locks should not outlive it by the system's two hours.
  transaction_settings_ = fmt::format("{},{},{},{}", settings, durable_commit,
                                      local_setting("tcp_keepalives_idle", "30"),
                                      local_setting("tcp_keepalives_interval", "10"));
}

std::string Channel::command(const std::string& sql, const Deadline& deadline) {
  return PQcmdStatus(wire_.ask(sql, {}, deadline).get());
}

void Channel::send_begin(const std::string& sql) {
  wire_.send(sql);
  wire_.send(transaction_settings_);
}

void Channel::begin(const std::string& sql, const Deadline& deadline) {
  deadline.check(wire_.who());
  send_begin(sql);
  wire_.finish(deadline);
}

bool Channel::send_settings(const Deadline& deadline) {
  deadline.check(wire_.who());
  if (!wire_.send_isolation()) return false;
  wire_.send(reading_settings_);
  return true;
}

void Channel::await_settings(const Deadline& deadline) {
  wire_.next(deadline);
  wire_.next(deadline);
}

std::shared_ptr<const Description> Channel::describe(const std::string& sql,
                                                     const Deadline& deadline) {
  if (sql.find('\0') != std::string::npos) {
    throw Error(ErrorKind::bad_setup, "A statement holds a NUL character.");
  }
  const bool with_settings = send_settings(deadline);
  wire_.send_prepare(sql);
  wire_.send_describe();
  wire_.send_sync();
  if (with_settings) await_settings(deadline);
  wire_.next(deadline);
  const Result result = wire_.next(deadline);
  wire_.finish(deadline);

  auto description = std::make_shared<Description>();
  bool is_shared = PQnparams(result.get()) <= most_shared_parameters;
  for (int i = 0; i < PQnparams(result.get()); ++i) {
    is_shared &= Types::is_fixed(PQparamtype(result.get(), i));
    description->parameters.push_back(types_.learn(PQparamtype(result.get(), i), wire_, deadline));
  }
  for (int i = 0; i < PQnfields(result.get()); ++i) {
    is_shared &= Types::is_fixed(PQftype(result.get(), i));
    types_.learn(PQftype(result.get(), i), wire_, deadline);
  }
  description->layout = Layout::of(result.get(), types_);
  forget(sql);
  (is_shared ? *shared_descriptions_ : *own_descriptions_).keep(sql, description);
  return description;
}

std::shared_ptr<const Description> Channel::remembered(const std::string& sql) const {
  const auto own = own_descriptions_->find(sql);
  return own ? own : shared_descriptions_->find(sql);
}

void Channel::forget(const std::string& sql) {
  own_descriptions_->forget(sql);
  shared_descriptions_->forget(sql);
}

std::shared_ptr<const Description> Channel::describe_for(const std::string& sql,
                                                         const Page& parameters,
                                                         const Deadline& deadline) {
  const auto known = remembered(sql);
  return known && are_plain(parameters, known->parameters) ? known : describe(sql, deadline);
}

std::shared_ptr<const Description> Channel::recall(const std::string& sql,
                                                   const Deadline& deadline) {
  const auto known = remembered(sql);
  return known ? known : describe(sql, deadline);
}

std::shared_ptr<Layout> Channel::layout_of(const PGresult* result,
                                           const Description& description) const {
  return description.layout->fits(result) ? description.layout : Layout::of(result, types_);
}

Arguments Channel::encode(const Description& description, const Page& parameters, std::size_t row) {
  require_parameters(description.parameters.size(), parameters.width(), wire_.who());
  argument_texts_.truncate(0);
  for (std::size_t i = 0; i < parameters.width(); ++i) {
    const Value value = parameters.at(row, i);
    if (!value.is_null()) description.parameters[i]->encode(value, argument_texts_);
    argument_texts_.append('\0');
  }
  arguments_.clear();
  const char* text = argument_texts_.data();
  for (std::size_t i = 0; i < parameters.width(); ++i, text += std::strlen(text) + 1) {
    arguments_.push_back(parameters.at(row, i).is_null() ? nullptr : text);
  }
  return arguments_;
}

Result Channel::start(const std::string& sql, const Description& description,
                      const Page& parameters, const Deadline& deadline) {
  try {
    const Arguments arguments = encode(description, parameters, 0);
    const bool with_settings = send_settings(deadline);
    wire_.send(sql, arguments, description.layout->reads_binary());
    wire_.send_sync();
    if (with_settings) await_settings(deadline);
    wire_.stream_next();
    return wire_.next(deadline);
  } catch (const Error&) {
    forget(sql);
    throw;
  }
}

std::size_t Channel::send_batch(const Description& description, const Page& parameters,
                                std::size_t run, std::size_t runs) {
  const std::size_t end = std::min(run + batch_runs, runs);
  for (std::size_t bytes = 0; run < end && bytes < batch_bytes; ++run) {
    wire_.send_run(encode(description, parameters, run));
    bytes += argument_texts_.size();
  }
  if (run == runs) {
    wire_.send_sync();
  } else {
    wire_.send_flush();
  }
  return run;
}

void Channel::run_each(const std::string& sql, const Description& description,
                       const Page& parameters, std::size_t runs,
                       const std::function<void(const Result&)>& take, const Deadline& deadline) {
  if (runs == 0) return;
  try {
    const bool with_settings = send_settings(deadline);
    wire_.send_prepare(sql);
    std::size_t sent = send_batch(description, parameters, 0, runs);
    if (with_settings) await_settings(deadline);
    wire_.next(deadline);
    // One batch is on its way while the answers to the last are read.
    for (std::size_t answered = 0; answered < runs;) {
      const std::size_t awaited = sent;
      if (sent < runs) sent = send_batch(description, parameters, sent, runs);
      for (; answered < awaited; ++answered) {
        wire_.stream_next();
        for (bool more = true; more;) {
          const Result result = wire_.next(deadline);
          take(result);
          more = is_row(result);
        }
      }
    }
    wire_.finish(deadline);
  } catch (...) {
    forget(sql);
    if (!wire_.closed()) wire_.finish(deadline);
    throw;
  }
}

}  // namespace rowcall::db::postgres
