#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rowcall::cli {

/// What the command line gave. Each command reads its own part.
struct Arguments {
  std::string config = "rowcall.yaml";
  std::string source;
  std::string url;
  std::vector<std::string> tables;
  std::vector<std::string> watermark;
  std::string start = "now";
  std::string every = "250ms";
  std::string format;
  std::string setting;
  std::string on_or_off;
  /// Of a user or a token.
  std::string name;
  std::string role;
  std::string expires;
  std::string path;
  std::string offsets;
  std::optional<std::string> set;
  std::vector<std::int64_t> numbers;
  std::size_t limit = 10;
  double seconds = 0;
  bool json = false;
  bool force = false;
};

enum class Exit : std::uint8_t {
  success = 0,
  failure = 1,  ///< Something failed or was parked.
  usage = 2,    ///< A wrong call or configuration.
};

// Each may throw Error or UsageError instead of giving the status that those stand for.
Exit demo(const Arguments& arguments);
Exit tail(const Arguments& arguments);
Exit init(const Arguments& arguments);
Exit check(const Arguments& arguments);
Exit preview(const Arguments& arguments);
Exit run(const Arguments& arguments);
Exit poll(const Arguments& arguments);
Exit status(const Arguments& arguments);
Exit switch_source(const Arguments& arguments);
Exit position(const Arguments& arguments);
Exit list_dead_letters(const Arguments& arguments);
Exit retry_dead_letters(const Arguments& arguments);
Exit drop_dead_letters(const Arguments& arguments);
Exit schema(const Arguments& arguments);
Exit triggers(const Arguments& arguments);
Exit settings(const Arguments& arguments);
Exit add_user(const Arguments& arguments);
Exit list_users(const Arguments& arguments);
Exit remove_user(const Arguments& arguments);
Exit set_password(const Arguments& arguments);
Exit set_role(const Arguments& arguments);
Exit invite_admin(const Arguments& arguments);
Exit create_token(const Arguments& arguments);
Exit list_tokens(const Arguments& arguments);
Exit revoke_token(const Arguments& arguments);
Exit move_state(const Arguments& arguments);
Exit generate_service(const Arguments& arguments);
Exit import_kafka_connect(const Arguments& arguments);

}  // namespace rowcall::cli
