#include "db/mysql/link.hpp"

#include <errmsg.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "db/adapter.hpp"
#include "db/mysql/errors.hpp"

namespace rowcall::db::mysql {
namespace {

/// The client's host includes its port.
std::string fingerprint_of(std::string_view session) {
  return fmt::format(
      "SELECT CONCAT_WS('/', @@hostname, @@port, host, user) "
      "FROM information_schema.processlist WHERE id = {}",
      session);
}

}  // namespace

thread_local Link::Wait* Link::Wait::current = nullptr;

Link::Wait::Wait(const Link& link, const Deadline& until)
    : deadline(until), longest_silence(link.target_->timeout) {
  if (link.closed_) {
    throw sorted_error(CR_SERVER_LOST, "",
                       fmt::format("{} is no longer connected.", link.target_->who));
  }
  current = this;
}

int Link::Wait::for_socket(my_socket socket, my_bool to_read, int /*milliseconds*/) {
  Wait* wait = current;
  if (wait == nullptr || wait->gave_up) return 0;
  wait->patience = wait->deadline.within(wait->longest_silence);
  pollfd watched{.fd = socket, .events = static_cast<short>(to_read != 0 ? POLLIN : POLLOUT)};
  while (!wait->patience.cancelled() && !wait->patience.expired()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(wait->patience.remaining());
    if (poll(&watched, 1, static_cast<int>(std::min<std::int64_t>(left.count(), 100))) > 0)
      return 1;
  }
  wait->gave_up = true;
  return 0;
}

Link::Link(const Target& target, Handle handle) : target_(&target), handle_(std::move(handle)) {
  // With TLS the library would otherwise block in a read, and never call the hook.
  const my_socket socket = mysql_get_socket(handle_.get());
  fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);
  mysql_optionsv(handle_.get(), MARIADB_OPT_IO_WAIT, &Wait::for_socket);
}

Link::Link(const Target& target, const Deadline& deadline)
    : Link(target, log_in(target, deadline)) {
  // None of the server's defaults may change which rows are read, or their bytes.
  command(
      "SET NAMES utf8mb4, autocommit = 1, completion_type = 0, sql_auto_is_null = 0, "
      "sql_select_limit = 18446744073709551615, group_concat_max_len = 1073741824",
      deadline);
  command("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", deadline);
  if (target.always_utc) command("SET time_zone = '+00:00'", deadline);
  const std::vector<std::string> facts =
      command(fmt::format("SELECT CONNECTION_ID(), ({}), QUOTE(@@time_zone), "
                          "IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) "
                          "IN ('+00:00', 'UTC', 'Etc/UTC')",
                          fingerprint_of("CONNECTION_ID()")),
              deadline);
  number_ = facts.at(0);
  fingerprint_ = facts.at(1);
  server_zone_ = facts.at(2);
  server_in_utc_ = facts.at(3) == "1";
}

void Link::close() {
  if (!std::exchange(closed_, true)) shutdown(mysql_get_socket(handle_.get()), SHUT_RDWR);
}

bool Link::is_quiet() const {
  if (closed_ || refused_a_write_) return false;
  pollfd watched{.fd = mysql_get_socket(handle_.get()), .events = POLLIN};
  return poll(&watched, 1, 0) == 0;
}

std::vector<std::string> Link::command(std::string_view sql, const Deadline& deadline) {
  deadline.check(target_->who);
  std::vector<std::string> cells;
  call(deadline, nullptr, [&] {
    if (mysql_real_query(handle(), sql.data(), sql.size()) != 0) return false;
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
        mysql_store_result(handle()), mysql_free_result);
    if (!result) return mysql_field_count(handle()) == 0;
    while (const char* const* row = mysql_fetch_row(result.get())) {
      for (unsigned i = 0; i < mysql_num_fields(result.get()); ++i)
        cells.emplace_back(row[i] == nullptr ? "" : row[i]);
    }
    return true;
  });
  return cells;
}

void Link::refuse_cut_values(const Deadline& deadline) {
  // Each has a level, a number and a message.
  const std::vector<std::string> cells = command("SHOW WARNINGS", deadline);
  for (std::size_t at = 0; at + 2 < cells.size(); at += 3)
    refuse_cut_value(cells[at + 1], cells[at + 2], target_->who);
}

void Link::use_utc(bool wanted, const Deadline& deadline) {
  if (server_in_utc_ || wanted == switched_to_utc_) return;
  command("SET time_zone = " + (wanted ? "'+00:00'" : server_zone_), deadline);
  switched_to_utc_ = wanted;
}

void Link::fail(const Wait& wait, MYSQL_STMT* statement) {
  const std::string& who = target_->who;
  if (wait.gave_up) {
    close();
    stop_statement();
    wait.patience.check(who);
  }
  const bool is_own = statement == nullptr || mysql_errno(handle()) != 0;
  unsigned number = is_own ? mysql_errno(handle()) : mysql_stmt_errno(statement);
  const std::string said = sentence(is_own ? mysql_error(handle()) : mysql_stmt_error(statement));
  const char* sqlstate = is_own ? mysql_sqlstate(handle()) : mysql_stmt_sqlstate(statement);
  if (!ends_connection(number, sqlstate)) {
    refused_a_write_ = refused_a_write_ || says_read_only(number);
    throw answered(who, sorted_error(number, sqlstate, said), sqlstate);
  }
  close();
  if (number == CR_SSL_CONNECTION_ERROR) number = CR_SERVER_LOST;
  throw sorted_error(number, "", fmt::format("{} lost its connection: {}", who, said));
}

/// The server notices a closed socket only when it next writes to it.
void Link::stop_statement() const {
  if (number_.empty()) return;
  try {
    const Deadline brief = Deadline().within(std::chrono::seconds(1));
    Link other(*target_, log_in(*target_, brief));
    if (other.command(fingerprint_of(number_), brief) == std::vector{fingerprint_})
      other.command("KILL " + number_, brief);
  } catch (const Error&) {
    return;  // The statement has ended, or the server is out of reach.
  }
}

}  // namespace rowcall::db::mysql
