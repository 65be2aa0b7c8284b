#include "db/mysql/dialect.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/grammar.hpp"
#include "db/idioms.hpp"
#include "db/mysql/errors.hpp"
#include "db/mysql/event_sql.hpp"
#include "db/mysql/matcher.hpp"
#include "db/write_forms.hpp"

namespace rowcall::db::mysql {
namespace {

std::int64_t whole_seconds(Duration limit) {
  constexpr std::int64_t most_allowed = 31'536'000;
  return std::min<std::int64_t>(std::chrono::ceil<std::chrono::seconds>(limit).count(),
                                most_allowed);
}

class MysqlIdioms final : public Idioms {
 public:
  std::unique_ptr<Matcher> matcher(const Match& match, Connection& connection,
                                   const Deadline& deadline) const override {
    return make_matcher(match, connection, deadline);
  }
  const EventSql& events() const override { return event_sql(); }
  const TriggerSql& triggers() const override { return trigger_sql(); }
  const WriteForms& writes() const override { return mysql_writes; }

  /// Settings last for the session. Each transaction starts with this call, so it also takes back
  /// the last one's limit on lock waits. Only MariaDB runs the first comment, and only MySQL the
  /// second.
  void limit_silence(Connection& connection, Duration limit,
                     const Deadline& deadline) const override {
    connection.execute({fmt::format("SET innodb_lock_wait_timeout = DEFAULT, "
                                    "net_write_timeout = {0} "
                                    "/*M! , idle_transaction_timeout = {0} */ "
                                    "/*!80000 , wait_timeout = {0} */",
                                    whole_seconds(limit))},
                       deadline);
  }
  void limit_lock_waits(Connection& connection, Duration limit,
                        const Deadline& deadline) const override {
    connection.execute({fmt::format("SET innodb_lock_wait_timeout = {}", whole_seconds(limit))},
                       deadline);
  }
  /// Through ODBC the code is only HY000.
  bool is_lock_timeout(const Error& error) const override {
    return error.code() == lock_timeout ||
           std::string_view(error.what()).find("Lock wait timeout") != std::string_view::npos;
  }

  bool has_row_locks() const override { return true; }
  bool has_blocks() const override { return true; }

  /// Outside a stored program, a plain BEGIN would start a transaction.
  void run_block(Connection& connection, std::span<const std::string> pieces, const Tuple& values,
                 const Deadline& deadline) const override {
    const std::string block = join(pieces, "?");
    const std::vector<Token> tokens = lex(block, Syntax::mysql);
    const bool is_complete = tokens.size() > 1 && tokens[1].is("not");
    connection.execute({is_complete ? block : "BEGIN NOT ATOMIC " + block + "\n; END", values},
                       deadline);
  }

  /// The server counts only for all tables together.
  std::map<std::string, std::int64_t> changes_so_far(Connection& connection,
                                                     const Deadline& deadline) const override {
    const Page counts = connection.query(
        {"SHOW SESSION STATUS WHERE variable_name IN ('Handler_update', 'Handler_delete')"},
        deadline);
    std::int64_t changes = 0;
    for (std::size_t row = 0; row < counts.size(); ++row)
      changes += parse_number<std::int64_t>(counts.at(row, 1).text).value();
    return {{"", changes}};
  }
};

}  // namespace

const Grammar& MysqlDialect::grammar() const {
  static const Grammar grammar{
      .syntax = Syntax::mysql, .compares_rows = false, .row_lock = "FOR UPDATE"};
  return grammar;
}

std::string MysqlDialect::quote(std::string_view name) const {
  return fmt::format("`{}`", doubled(name, '`'));
}

/// Neither depends on the session's zone.
std::string MysqlDialect::clock(Type type) const {
  return type == Type::zoned_timestamp
             ? "UTC_TIMESTAMP(6)"
             : "CONVERT_TZ(UTC_TIMESTAMP(6), '+00:00', @@global.time_zone)";
}

const Idioms& MysqlDialect::idioms() const {
  static const MysqlIdioms idioms;
  return idioms;
}

const Dialect& dialect() {
  static const MysqlDialect dialect;
  return dialect;
}

}  // namespace rowcall::db::mysql
