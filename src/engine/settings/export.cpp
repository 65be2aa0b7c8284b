#include "engine/settings/export.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "config/json_form.hpp"
#include "config/variables.hpp"
#include "engine/settings/secrets.hpp"

namespace rowcall::engine {
namespace {

/// Makes the paths in a configuration as it is typed start at `folder`.
class Placer {
 public:
  explicit Placer(const std::filesystem::path& folder)
      : folder_(config::without_variables(folder.string())) {}

  void place(config::Json& value, const Setting& setting) const {
    if (value.is_string()) {
      const std::string text = value;
      if (setting.kind == Setting::Kind::path) value = path(text);
      if (setting.name == "url") value = database_url(text);
    }
    if (!value.is_structured()) return;
    for (const auto& item : value.items()) {
      const auto field = std::ranges::find(setting.fields, item.key(), &Setting::name);
      if (field != setting.fields.end()) place(item.value(), *field);
      if (setting.each != nullptr) place(item.value(), setting.each());
    }
  }

 private:
  std::string path(const std::string& text) const {
    return text.starts_with("${") ? text : (folder_ / text).lexically_normal().string();
  }

  std::string database_url(std::string url) const {
    for (const std::string_view prefix : {"sqlite://", "sqlite:", "jdbc:sqlite:"}) {
      if (url.starts_with(prefix)) return std::string(prefix) + path(url.substr(prefix.size()));
    }
    for (const std::string_view key :
         {"sslrootcert=", "sslcert=", "sslkey=", "sslcrl=", "passfile="}) {
      const std::size_t at = url.find(key);
      if (at == url.npos) continue;
      const std::size_t start = at + key.size();
      const std::string file = url.substr(start, url.find('&', start) - start);
      if (file != "system" && !file.starts_with('%')) url.replace(start, file.size(), path(file));
    }
    return url;
  }

  std::filesystem::path folder_;
};

/// Settings from the API have no variables.
void keep_as_text(config::Json& value) {
  if (value.is_string()) value = config::without_variables(value.get<std::string>());
  if (!value.is_structured()) return;
  for (config::Json& item : value) keep_as_text(item);
}

}  // namespace

config::Json exported(const Setup& setup, state::Store& store, bool with_file) {
  config::Json typed = with_file ? config::typed_json(setup.file_text(), setup.file().string())
                                 : config::Json::object();
  Placer(setup.file().parent_path()).place(typed, root_setting(setup.parts()));
  for (const MadeEntry& made : setup.additions().entries) {
    if (!made.json || setup.settings()[made.section].has(made.name)) continue;
    config::Json entry = config::Json::parse(*made.json);
    keep_as_text(entry);
    Placer(setup.allowed_folder()).place(entry, entry_setting(setup.parts(), made.section));
    typed[made.section][made.name] = std::move(entry);
  }
  for (const auto& [name, summary] : store.summaries()) {
    if (summary.switched_on && typed.contains("sources") && typed["sources"].contains(name))
      typed["sources"][name]["enabled"] = *summary.switched_on ? "true" : "false";
  }
  secrets_to_variables(typed, root_setting(setup.parts()));
  return typed;
}

std::string exported_yaml(const Setup& setup, state::Store& store, bool with_file) {
  const config::Json typed = exported(setup, store, with_file);
  std::string list;
  for (const auto& [name, path] : variables_in(typed)) list += fmt::format("#   {}\n", name);
  const std::string heading =
      fmt::format("# Secrets are left out. Set these variables:\n{}\n", list);
  return (list.empty() ? "" : heading) + config::typed_yaml(typed);
}

}  // namespace rowcall::engine
