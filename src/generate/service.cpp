#include "generate/service.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cctype>

#include "core/printable.hpp"
#include "core/text.hpp"
#include "engine/settings/secrets.hpp"
#include "generate/configuration.hpp"
#include "generate/schemas.hpp"

namespace rowcall::generate {
namespace {

namespace templates {
#include <templates.inc>
}  // namespace templates

using Replacements = std::vector<std::pair<std::string_view, std::string>>;

/// In one pass, so that no value is taken for a blank.
std::string replaced(std::string_view text, const Replacements& replacements) {
  std::string result;
  while (!text.empty()) {
    const auto match = std::ranges::find_if(
        replacements, [&](const auto& replacement) { return text.starts_with(replacement.first); });
    const bool found = match != replacements.end();
    result += found ? std::string_view(match->second) : text.substr(0, 1);
    text.remove_prefix(found ? match->first.size() : 1);
  }
  return result;
}

/// Letters, digits and single dashes, starting with a letter.
std::string label_of(std::string_view name) {
  constexpr std::size_t longest_label = 50;
  std::string label;
  for (const unsigned char byte : lower_case(name).substr(0, longest_label)) {
    if (std::isalnum(byte) != 0) {
      label += static_cast<char>(byte);
    } else if (!label.empty() && !label.ends_with('-')) {
      label += '-';
    }
  }
  if (label.empty() || std::isdigit(static_cast<unsigned char>(label.front())) != 0 ||
      label == "rowcall")
    label.insert(0, "poller-");
  return label.ends_with('-') ? label.substr(0, label.size() - 1) : label;
}

std::string unit_of(const std::string& name, const std::set<std::filesystem::path>& folders) {
  std::string writable = "ProtectSystem=strict\n";
  for (const std::filesystem::path& folder : folders) {
    writable += fmt::format(
        "ReadWritePaths=\"-{}\"\n",
        replaced(printable(folder.string()), {{"\\", "\\\\"}, {"\"", "\\\""}, {"%", "%%"}}));
  }
  return replaced(
      templates::rowcall_service,
      {{"Description=", fmt::format("Description={}, a ", name)},
       {"EnvironmentFile=-/etc/rowcall/",
        fmt::format("Environment=ROWCALL_STATE=/var/lib/{0}\nEnvironmentFile=-/etc/{0}/", name)},
       {"/etc/rowcall/", fmt::format("/etc/{}/", name)},
       {"StateDirectory=rowcall", "StateDirectory=" + name},
       {"ProtectSystem=strict\n", writable}});
}

std::string indented(std::string_view yaml) {
  std::string text;
  for (const std::string_view line : split(yaml.substr(0, yaml.size() - 1), "\n"))
    text += fmt::format("{}{}{}", text.empty() ? "" : "\n", line.empty() ? "" : "    ", line);
  return text;
}

std::string files_text(const std::set<std::filesystem::path>& folders, const Service& service) {
  std::string text =
      "Paths in `rowcall.yaml` are those of the machine on which it was generated.\n";
  if (!folders.empty()) text += "A container needs a volume for each folder that is written:\n\n";
  for (const std::filesystem::path& folder : folders)
    text += fmt::format("- `{}`\n", printable(folder.string()));
  for (const std::string& omission : service.omissions) text += fmt::format("\n{}\n", omission);
  return text;
}

}  // namespace

Service make_service(const engine::Setup& setup, state::Store& store, std::string_view name,
                     const Deadline& deadline) {
  const std::string label = label_of(name);
  const config::Json configuration = portable_configuration(setup, store);
  const std::set<std::filesystem::path> folders = written_folders(configuration);
  Service service;
  add_schemas(service, setup, store, deadline);

  std::string example =
      "# Each line is NAME=value, with no quotes. Remove the # before each one that you fill in.\n"
      "\n# A folder or a postgresql:// URL\n#ROWCALL_STATE=\n";
  std::string table;
  for (const auto& [variable, path] : engine::variables_in(configuration)) {
    if (variable == "ROWCALL_STATE") continue;
    example += fmt::format("\n# {}\n#{}=\n", printable(path), variable);
    table += fmt::format("| `{}` | `{}` |\n", variable, printable(path));
  }
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  const Replacements blanks{
      {"<<name>>", label},
      {"<<program>>", '\'' + replaced(program, {{"'", "'\\''"}}) + '\''},
      {"<<sources>>", counted(std::ssize(setup.plans()), "source")},
      {"<<variables>>", table},
      {"<<files>>", files_text(folders, service)},
      {"<<configuration>>", indented(config::typed_yaml(for_replicas(configuration)))}};
  service.files.insert(service.files.begin(),
                       {{"README.md", replaced(templates::readme_md, blanks)},
                        {"rowcall.yaml", config::typed_yaml(configuration)},
                        {"service.env.example", example},
                        {"start.sh", replaced(templates::start_sh, blanks), true},
                        {label + ".service", unit_of(label, folders)},
                        {"Dockerfile", replaced(templates::dockerfile, blanks)},
                        {"kubernetes.yaml", replaced(templates::kubernetes_yaml, blanks)},
                        {".gitignore", "/service.env\n/state/\n"}});
  return service;
}

}  // namespace rowcall::generate
