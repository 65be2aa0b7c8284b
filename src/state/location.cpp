#include "state/location.hpp"

#include <fmt/core.h>

#include <random>

#include "core/error.hpp"
#include "state/copying.hpp"
#include "state/shared/database.hpp"
#include "state/shared/layout.hpp"
#include "state/sqlite_store.hpp"

namespace rowcall::state {
namespace {

/// Has the server refuse every write.
class OnlyReading final : public Backend {
 public:
  explicit OnlyReading(std::shared_ptr<Backend> database) : database_(std::move(database)) {}

  void read(const Work& work) override { database_->read(work); }
  void write(const Work& work) override { database_->read(work); }

 private:
  std::shared_ptr<Backend> database_;
};

std::string database_name(const std::string& url) {
  db::postgres::Parameters parts = db::postgres::parse_url(url);
  const std::string& database = parts["dbname"];
  const std::string& port = parts["port"];
  return fmt::format(
      "the {} at {}{}{}", database.empty() ? "default database" : "database '" + database + "'",
      parts["host"].empty() ? "the default host" : parts["host"], port.empty() ? "" : ":", port);
}

std::shared_ptr<SharedDatabase> shared_database(const Secret& url,
                                                const std::filesystem::path& base) {
  constexpr std::size_t most_connections = 3;
  db::postgres::Target target =
      db::postgres::target_of({.children = {{.name = "url", .given = true, .text = url.reveal()},
                                            {.name = "timeout", .given = true, .text = "10s"}}},
                              base);
  target.who = "The state database";
  // Of several hosts, the primary.
  target.parameters.emplace("target_session_attrs", "read-write");
  std::random_device device;
  return std::make_shared<SharedDatabase>(
      std::move(target), fmt::format("rowcall state {:08x}{:08x}", device(), device()),
      most_connections);
}

}  // namespace

Location::Location(const std::string& text, const std::filesystem::path& base) : base_(base) {
  if (text.starts_with("postgresql://") || text.starts_with("postgres://")) {
    url_ = Secret(text);
    name_ = database_name(text);
  } else if (text.find(":/") == std::string::npos) {
    folder_ = (base / text).lexically_normal();
    name_ = folder_;
  } else {
    throw UsageError("The state must be a folder or a postgresql:// URL.");
  }
}

std::unique_ptr<Store> Location::open() const {
  if (!is_shared()) return open_store(folder_);
  const auto database = shared_database(url_, base_);
  lay_out(*database, name_);
  return std::make_unique<Store>(database);
}

std::unique_ptr<Store> Location::peek() const {
  if (!is_shared()) return peek_at_store(folder_);
  const auto database = shared_database(url_, base_);
  if (!has_layout(*database, name_)) return temporary_store();
  return std::make_unique<Store>(std::make_shared<OnlyReading>(database));
}

std::unique_ptr<Store> Location::copy() const {
  if (!is_shared()) return copy_of_store(folder_);
  std::unique_ptr<Store> copy = temporary_store();
  peek()->backend()->read([&](Sql& from) {
    copy->backend()->write([&](Sql& to) { copy_state(from, to, Portion::without_history); });
  });
  return copy;
}

}  // namespace rowcall::state
