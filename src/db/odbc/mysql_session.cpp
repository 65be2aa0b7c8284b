#include <fmt/core.h>

#include <algorithm>

#include "db/mysql/errors.hpp"
#include "db/mysql/zones.hpp"
#include "db/odbc/result.hpp"
#include "db/odbc/session.hpp"
#include "db/sql_lexer.hpp"

namespace rowcall::db::odbc {
namespace {

bool has_zoned_column(const Layout& layout) {
  return std::ranges::count(*layout.columns, Type::zoned_timestamp, &Column::type) > 0;
}

/// The server itself keeps statements outside a transaction from writing. As with the native
/// driver, the session is in UTC only for statements that give or take a TIMESTAMP.
class MysqlSession final : public Session {
 public:
  using Session::Session;

 private:
  /// That driver loses its place in the protocol at a statement that MySQL will not prepare.
  void refuse_foreign_driver() {
    if (link().info(SQL_DRIVER_NAME).find("maodbc") == std::string::npos ||
        ask("SELECT VERSION()").at(0, 0).text.find("MariaDB") != std::string_view::npos)
      return;
    throw Error(ErrorKind::bad_setup,
                fmt::format("{} is not MariaDB, so MariaDB's ODBC driver cannot be used with it. "
                            "Give it a mysql:// URL, which needs no driver.",
                            link().who()));
  }

  void set_up() override {
    refuse_foreign_driver();
    // The driver refuses SET NAMES.
    command(
        "SET character_set_client = utf8mb4, character_set_connection = utf8mb4, "
        "character_set_results = utf8mb4, autocommit = 1, completion_type = 0, "
        "sql_auto_is_null = 0, sql_select_limit = 18446744073709551615, "
        "group_concat_max_len = 1073741824");
    command("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    const Page zone = ask(
        "SELECT QUOTE(@@time_zone), IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)");
    server_zone_ = zone.at(0, 0).text;
    const std::string_view name = zone.at(0, 1).text;
    server_in_utc_ = name == "UTC" || name == "Etc/UTC" || name == "+00:00";
  }

  void enter(std::optional<Transaction> kind) override {
    if (!kind) return;
    if (kind == Transaction::read_snapshot)
      return command("START TRANSACTION WITH CONSISTENT SNAPSHOT");
    // Under REPEATABLE READ an UPDATE would see rows that the snapshot does not.
    command(kind == Transaction::write ? "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"
                                       : "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE");
    command("START TRANSACTION READ WRITE");
  }

  void leave(bool keep) override {
    if (in_transaction()) command(keep ? "COMMIT" : "ROLLBACK");
  }

  Plan plan(const std::string& sql, const Page& parameters, bool wants_rows) override {
    Plan planned = Session::plan(sql, parameters, wants_rows);
    if (server_in_utc_) return planned;
    bool utc = mysql::takes_zoned(parameters);
    if (!utc && wants_rows) {
      Query query(link());
      query.prepare(sql);
      utc = has_zoned_column(layout_of(query));
    }
    if (utc) mysql::refuse_local_clock(sql, link().who(), "INITSTMT={SET time_zone='+00:00'}");
    if (utc != switched_to_utc_) command("SET time_zone = " + (utc ? "'+00:00'" : server_zone_));
    switched_to_utc_ = utc;
    if (utc) return planned;
    planned.lay_out = [](Query& query) {
      Layout layout = layout_of(query);
      if (!has_zoned_column(layout)) return layout;
      throw Error(
          ErrorKind::bad_setup,
          fmt::format("{} gave a TIMESTAMP from a procedure, in a zone other than UTC. Have "
                      "it give a DATETIME or a UNIX_TIMESTAMP.",
                      query.link().who()));
    };
    return planned;
  }

  /// The driver holds a SELECT's rows whole, so its warnings can be read before any row is used.
  std::unique_ptr<Rows> stream(const std::string& sql, const Page& parameters) override {
    std::unique_ptr<Rows> result = Session::stream(sql, parameters);
    const std::vector<Token> tokens = lex(sql, Syntax::mysql);
    if (tokens.empty() || !tokens.front().is_any({"select", "with"})) return result;
    const Page warnings = ask("SHOW WARNINGS");
    try {
      for (std::size_t row = 0; row < warnings.size(); ++row)
        mysql::refuse_cut_value(warnings.at(row, 1).text, warnings.at(row, 2).text, link().who());
    } catch (const Error&) {
      link().mark_broken();  // The warning would outlast statements that read no table.
      throw;
    }
    return result;
  }

  /// The server will not even prepare a write unless it could run it.
  Columns columns_of(const std::string& sql) override {
    try {
      return Session::columns_of(sql);
    } catch (const Error& error) {
      if (error.code() != mysql::write_while_read_only || in_transaction()) throw;
    }
    begin(Transaction::write);
    const std::shared_ptr<void> undo(nullptr, [this](void* /*nothing*/) { rollback(); });
    return Session::columns_of(sql);
  }

  /// In quotes.
  std::string server_zone_;
  bool server_in_utc_ = false;
  bool switched_to_utc_ = false;
};

}  // namespace

std::unique_ptr<Session> mysql_session(std::unique_ptr<Link> link) {
  return std::make_unique<MysqlSession>(std::move(link));
}

}  // namespace rowcall::db::odbc
