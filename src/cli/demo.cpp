#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "api/http_server.hpp"
#include "auth/secrets.hpp"
#include "auth/users.hpp"
#include "cli/commands.hpp"
#include "cli/follow.hpp"
#include "cli/parts.hpp"
#include "cli/terminal.hpp"
#include "config/reference.hpp"
#include "engine/settings/setup.hpp"
#include "sink/system_error.hpp"

namespace rowcall::cli {
namespace {

constexpr std::string_view demo_config = R"(databases:
  shop:
    url: {}
sinks:
  screen: {{stdout: {{}}}}
sources:
  orders:
    database: shop
    every: 200ms
    table: {{name: orders, watermark: id, start: beginning}}
    to: screen
)";

/// The console's usual port, unless that is taken.
std::uint16_t console_port() {
  try {
    return api::HttpServer({.address = "127.0.0.1", .port = 8470}).port();
  } catch (const Error&) {
    return 0;
  }
}

/// Plays the application, whose table rowcall only reads.
class Shop {
 public:
  Shop() {
    std::string name = std::filesystem::temp_directory_path() / "rowcall-demo-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw sink::system_error("make", name);
    folder_ = name;
    std::ofstream(folder_ / "shop.db").flush();
    yaml_ =
        fmt::format(demo_config, config::yaml_scalar("sqlite:" + (folder_ / "shop.db").string()));
    database_ = engine::Setup::parse(yaml_, "demo", parts()).plans().front()->database;
    write(
        {"CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, item TEXT NOT NULL, "
         "price DECIMAL(10,2) NOT NULL, paid BOOLEAN NOT NULL, "
         "placed TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')))"});
  }
  Shop(const Shop&) = delete;
  Shop& operator=(const Shop&) = delete;
  ~Shop() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::string& yaml() const { return yaml_; }
  /// What the console needs, all of which goes with the shop.
  std::string console_yaml() const {
    for (const char* name : {"state", "files"}) std::filesystem::create_directory(folder_ / name);
    return fmt::format("state: {}\nconsole: {{listen: '127.0.0.1:{}', files: {}}}\n",
                       config::yaml_scalar((folder_ / "state").string()), console_port(),
                       config::yaml_scalar((folder_ / "files").string()));
  }

  /// Now and then an order is written after the two that follow it.
  void take_order() {
    const std::int64_t turn = ++orders_;
    if (turn % 12 == 6) {
      say(fmt::format("Order {} is slow to commit. Most pollers would skip it for good.", turn));
      return;
    }
    if (turn % 12 == 9) insert(turn - 3);
    insert(turn);
  }

 private:
  void insert(std::int64_t id) {
    constexpr std::array<std::pair<const char*, const char*>, 5> goods{{{"teapot", "24.90"},
                                                                        {"notebook", "3.50"},
                                                                        {"umbrella", "18.00"},
                                                                        {"lamp", "42.75"},
                                                                        {"scarf", "15.20"}}};
    const auto& [item, price] = goods.at(id % goods.size());
    write({"INSERT INTO orders (id, item, price, paid) VALUES (?, ?, ?, ?)",
           {Datum::of(id),
            Datum::of_text(item),
            {Type::decimal, price},
            Datum::of(id % 4 != 0 ? 1 : 0)}});
  }

  void write(const db::Statement& statement) {
    const db::Database::Lease connection = database_->lease({});
    connection->begin(db::Transaction::write, {});
    connection->execute(statement, {});
    connection->commit({});
  }

  std::filesystem::path folder_;
  std::string yaml_;
  std::shared_ptr<db::Database> database_;
  std::int64_t orders_ = 0;
};

}  // namespace

Exit demo(const Arguments& arguments) {
  const Signals signals;
  Shop shop;
  say(
      fmt::format("A small shop is writing orders into SQLite. rowcall follows them with this "
                  "configuration:\n\n{}\nCtrl-C stops.\n\n",
                  shop.yaml()));
  const Time began = now();
  Time next_order = began;
  Time next_reminder = began;
  std::string way_in;
  const auto add_admin = [&](state::Store& store, const std::string& url) {
    const Secret password(auth::random_code().reveal().substr(0, 16));
    auth::add_user({store, "demo"}, "admin", auth::Role::admin, password);
    way_in = fmt::format("\nThe console is at {}\nLog in as admin with the password {}\n\n", url,
                         password.reveal());
  };
  const auto tick = [&] {
    // The rows would soon push a single notice off the screen.
    if (now() >= next_reminder) {
      say(way_in);
      next_reminder = now() + std::chrono::seconds(8);
    }
    if (now() >= next_order) {
      shop.take_order();
      next_order = now() + std::chrono::milliseconds(400);
    }
    return arguments.seconds <= 0 ||
           now() - began < std::chrono::duration<double>(arguments.seconds);
  };
  follow(signals, shop.yaml() + shop.console_yaml(), tick, add_admin);
  return Exit::success;
}

}  // namespace rowcall::cli
