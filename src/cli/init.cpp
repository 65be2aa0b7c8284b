#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "cli/commands.hpp"
#include "cli/new_file.hpp"
#include "cli/survey.hpp"
#include "cli/terminal.hpp"
#include "config/reference.hpp"
#include "core/text.hpp"
#include "db/jdbc/urls.hpp"
#include "db/url_secrets.hpp"

namespace rowcall::cli {
namespace {

constexpr std::string_view starter_head =
    R"(# A starter configuration. `rowcall settings` explains every key.
# Next: `rowcall check`, then `rowcall run`.

state: ./state                # positions and dead letters; keep this folder

databases:
  main:
    url: {}
    # password: ${{DB_PASSWORD}}  # read from the environment

sinks:
  screen: {{stdout: {{}}}}
  # events: {{kafka: {{brokers: "localhost:9092", topic: rows}}}}
  # archive: {{file: {{path: rows.jsonl}}}}

sources:
)";

constexpr std::string_view starter_source = R"(  {}:
    database: main
    every: 1s
    table:
      name: {}
      watermark: {}  # must only go up
      start: now  # or beginning, or {{after: VALUE}}
    # message: {{column: NAME}}  # send one column, rather than the row as JSON
    to: screen

)";

bool holds_password(std::string_view url) {
  const std::size_t scheme = url.find("://");
  const std::size_t at = url.rfind('@');
  const bool has_oracle_login =
      url.starts_with("jdbc:oracle:") && at != url.npos && url.find('/') < at;
  return db::names_a_secret(url) || has_oracle_login ||
         (scheme != url.npos && at != url.npos && url.find(':', scheme + 1) < at);
}

/// The value for `url`. One with a password goes into a file of its own that only its owner reads.
std::string url_value(const Arguments& arguments) {
  const std::filesystem::path config = arguments.config;
  std::string url = arguments.url;
  if (url.starts_with("jdbc:sqlite:")) url = db::jdbc::sqlite_url(url.substr(12));
  if (url.starts_with("sqlite:") && config.has_parent_path()) {
    const std::string path = url.substr(url.starts_with("sqlite://") ? 9 : 7);
    url = "sqlite:" + std::filesystem::absolute(path).string();
  }
  if (!holds_password(url)) return config::yaml_scalar(url);
  const std::filesystem::path secret = std::filesystem::path(config).replace_extension(".url");
  refuse_to_replace(secret, arguments.force);
  write_file(secret, url + '\n', FileUse::secret);
  say(fmt::format("The URL holds a password, so it is in {}. Keep that file private.",
                  secret.string()));
  return fmt::format("${{file:{}}}", secret.filename().string());
}

std::string source_name(const db::Table& table, std::set<std::string>& taken) {
  std::string name = source::name_parts(table.name).table;
  return taken.insert(name).second ? name : table.name;
}

}  // namespace

Exit init(const Arguments& arguments) {
  using config::yaml_scalar;
  const std::filesystem::path config = arguments.config;
  refuse_to_replace(config, arguments.force);
  if (arguments.url.empty()) {
    write_file(config,
               fmt::format(starter_head, "postgresql://reader@localhost/shop  # or sqlite:PATH") +
                   fmt::format(starter_source, "orders", "public.orders", "id"));
    say(fmt::format("Wrote {}. Put your database and table in it, then run: rowcall check",
                    config.string()));
    return Exit::success;
  }

  std::string sources;
  std::set<std::string> names;
  std::int64_t count = 0;
  for (const db::Table& table : survey(arguments.url, arguments.tables)) {
    const std::optional<std::string> watermark = likely_watermark(table);
    count += watermark ? 1 : 0;
    sources += watermark ? fmt::format(starter_source, yaml_scalar(source_name(table, names)),
                                       yaml_scalar(table.name), yaml_scalar(*watermark))
                         : fmt::format("  # {} has no column that looks like a watermark.\n\n",
                                       printable(table.name));
  }
  if (count == 0) sources += fmt::format(starter_source, "rows", "YOUR_TABLE", "YOUR_COLUMN");
  sources.pop_back();
  write_file(config, fmt::format(starter_head, url_value(arguments)) + sources);
  say(count == 0
          ? fmt::format("Wrote {}, but found no table with a likely watermark. Name one there.",
                        config.string())
          : fmt::format("Wrote {} with {}. Next: rowcall check", config.string(),
                        counted(count, "source")));
  return Exit::success;
}

}  // namespace rowcall::cli
