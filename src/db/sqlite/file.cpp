#include "db/sqlite/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "core/confidential.hpp"
#include "core/error.hpp"
#include "db/adapter.hpp"

namespace rowcall::db::sqlite {
namespace {

ErrorKind kind_of(int code) {
  switch (code) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_NOMEM:
    case SQLITE_IOERR:
    case SQLITE_FULL:
    case SQLITE_PROTOCOL:
    case SQLITE_SCHEMA:
      return ErrorKind::transient;
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
      return ErrorKind::bad_data;
    default:
      return ErrorKind::bad_setup;
  }
}

/// The inode and its time of birth, since inodes are reused. Empty, with `errno` set, if unknown.
std::string identity_of(const std::filesystem::path& path) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) return {};
  return fmt::format("{}:{}.{}", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

std::string immutable_uri(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const unsigned char byte : path.native()) {
    uri += byte == '/' ? "/" : fmt::format("%{:02x}", byte);
  }
  return uri + "?immutable=1";
}

/// Whether `sql` has nothing but blanks, semicolons and comments.
bool is_blank(std::string_view sql) {
  while (true) {
    sql.remove_prefix(std::min(sql.find_first_not_of(" \t\r\n\f;"), sql.size()));
    if (!sql.starts_with("--") && !sql.starts_with("/*")) return sql.empty();
    const std::string_view closer = sql.front() == '-' ? "\n" : "*/";
    const std::size_t end = sql.find(closer, 2);
    if (end == std::string_view::npos) return true;
    sql.remove_prefix(end + closer.size());
  }
}

}  // namespace

File::File(Target target, const Deadline& deadline)
    : target_(std::move(target)), identity_(identity_of(target_.path)) {
  if (identity_.empty()) {
    const std::string reason = std::generic_category().message(errno);
    throw Error(ErrorKind::bad_setup, fmt::format("{} cannot be opened at {}: {}.", who(),
                                                  target_.path.string(), reason));
  }
  work_until(deadline);
  try {
    open(target_.path, SQLITE_OPEN_READWRITE);
  } catch (const Error&) {
    // A database in WAL mode that nobody has open needs two new files beside it, even for reading.
    const int code = sqlite3_extended_errcode(handle());
    if (code != SQLITE_READONLY_DIRECTORY && code != SQLITE_CANTOPEN) throw;
    unlocked_stamp_ = contents_stamp();
    if (unlocked_stamp_.empty()) throw;
    open(immutable_uri(target_.path), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  }
}

void File::open(const std::string& name, int flags) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(code);

  const auto wait_while_busy = [](void* file, int tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(tries + 1, 10)));
    return static_cast<int>(!static_cast<File*>(file)->overdue());
  };
  const auto interrupt = [](void* file) {
    return static_cast<int>(static_cast<File*>(file)->overdue());
  };
  const auto identify = [](sqlite3_context* call, int /*count*/, sqlite3_value** /*arguments*/) {
    const auto* file = static_cast<File*>(sqlite3_user_data(call));
    sqlite3_result_text(call, file->identity_.c_str(), -1, SQLITE_STATIC);
  };
  constexpr int steps_between_checks = 10'000;
  sqlite3_progress_handler(opened, steps_between_checks, interrupt, this);
  check(sqlite3_busy_handler(opened, wait_while_busy, this));
  check(sqlite3_create_function(opened, "rowcall_file", 0, SQLITE_UTF8 | SQLITE_DIRECTONLY, this,
                                identify, nullptr, nullptr));
  // Otherwise a misspelt or dropped "column" would quietly become a string.
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr));
  run("PRAGMA query_only = ON");
  touch();
}

void File::work_until(const Deadline& deadline) {
  deadline.check(who());
  deadline_ = deadline.within(target_.timeout);
}

Prepared File::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  const char* tail = nullptr;
  check(sqlite3_prepare_v2(handle(), sql.c_str(), -1, &statement, &tail));
  Prepared prepared(statement);
  if (!prepared || !is_blank(std::string_view(sql).substr(tail - sql.c_str()))) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("{} runs one statement at a time, but was given {}.", who(),
                            prepared ? "several" : "none"));
  }
  return prepared;
}

bool File::step(sqlite3_stmt* statement) {
  const int code = sqlite3_step(statement);
  if (code == SQLITE_ROW) return true;
  if (code != SQLITE_DONE) check(code);
  return false;
}

void File::run(const char* script) {
  check(sqlite3_exec(handle(), script, nullptr, nullptr, nullptr));
}

void File::check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_INTERRUPT || deadline_.cancelled()) deadline_.check(who());
  require_undisturbed();
  const bool about_the_file = code == SQLITE_CANTOPEN || code == SQLITE_NOTADB;
  std::string said = sentence(sqlite3_errmsg(handle()));
  // SQLite's functions put a value in single quotes; RAISE may say anything.
  if (kind_of(code) == ErrorKind::bad_data || said.find('\'') != std::string::npos)
    said = confidential(said);
  throw Error(kind_of(code),
              fmt::format("{}{} answered: {}", who(),
                          about_the_file ? " at " + target_.path.string() : "", said),
              std::to_string(sqlite3_extended_errcode(handle())));
}

std::string File::contents_stamp() const {
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(target_.path, error);
  if (std::filesystem::exists(file.string() + "-wal", error)) return {};
  return std::to_string(std::filesystem::last_write_time(file, error).time_since_epoch().count());
}

bool File::outdated() const {
  return identity_of(target_.path) != identity_ ||
         (!unlocked_stamp_.empty() && contents_stamp() != unlocked_stamp_);
}

void File::require_undisturbed() const {
  if (unlocked_stamp_.empty() || !outdated()) return;
  throw Error(ErrorKind::transient, fmt::format("{} changed while it was being read.", who()));
}

}  // namespace rowcall::db::sqlite
