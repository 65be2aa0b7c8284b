#include "engine/export.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "config/json_form.hpp"
#include "config/variables.hpp"
#include "engine/secrets.hpp"

namespace rowcall::engine {
namespace {

/// Makes a value that came through the API mean the same in a file.
void retype(config::Json& value, const Setting* setting, const std::filesystem::path& folder) {
  if (value.is_string()) {
    std::string text = value;
    if (setting != nullptr && setting->kind == Setting::Kind::path)
      text = (folder / text).lexically_normal().string();
    value = config::without_variables(text);
  }
  if (!value.is_structured()) return;
  for (const auto& item : value.items()) {
    const Setting* inner = nullptr;
    if (setting != nullptr) {
      const auto field = std::ranges::find(setting->fields, item.key(), &Setting::name);
      if (field != setting->fields.end()) inner = &*field;
      if (setting->each != nullptr) inner = &setting->each();
    }
    retype(item.value(), inner, folder);
  }
}

void place_sqlite_file(config::Json& database, const std::filesystem::path& folder) {
  const std::string url = database.value("url", "");
  for (const std::string_view prefix : {"sqlite://", "sqlite:", "jdbc:sqlite:"}) {
    if (!url.starts_with(prefix)) continue;
    database["url"] = std::string(prefix) + (folder / url.substr(prefix.size())).string();
    return;
  }
}

}  // namespace

config::Json exported(const Setup& setup, bool with_file,
                      std::map<std::string, std::string>& variables) {
  config::Json typed = with_file ? config::typed_json(setup.file_text(), setup.file().string())
                                 : config::Json::object();
  for (const MadeEntry& made : setup.additions().entries) {
    if (!made.json || setup.settings()[made.section].has(made.name)) continue;
    config::Json entry = config::Json::parse(*made.json);
    if (made.section == "databases") place_sqlite_file(entry, setup.allowed_folder());
    retype(entry, &entry_setting(setup.parts(), made.section), setup.allowed_folder());
    typed[made.section][made.name] = std::move(entry);
  }
  secrets_to_variables(typed, root_setting(setup.parts()), variables);
  return typed;
}

std::string exported_yaml(const Setup& setup, bool with_file) {
  std::map<std::string, std::string> variables;
  const std::string yaml = config::typed_yaml(exported(setup, with_file, variables));
  std::string heading = variables.empty() ? "" : "# Secrets are left out. Set these variables:\n";
  for (const auto& [name, path] : variables) heading += fmt::format("#   {}\n", name);
  return heading.empty() ? yaml : heading + '\n' + yaml;
}

}  // namespace rowcall::engine
