#include "generate/configuration.hpp"

#include <nlohmann/json.hpp>

#include "config/variables.hpp"
#include "engine/settings/export.hpp"
#include "source/table/table_source.hpp"

namespace rowcall::generate {
namespace {

using config::Json;

void files_to_variables(Json& typed, std::map<std::string, std::string>& names) {
  if (typed.is_structured()) {
    for (Json& item : typed) files_to_variables(item, names);
  } else if (typed.is_string()) {
    typed = config::rename_variables(typed.get<std::string>(), [&](std::string_view variable) {
      if (!variable.starts_with("file:")) return std::string(variable);
      const std::string path(variable.substr(variable.find(':') + 1));
      std::string name =
          config::variable_name("file " + std::filesystem::path(path).filename().string());
      while (names.emplace(name, path).first->second != path) name += '_';
      return name;
    });
  }
}

/// A pattern's table gets a source of its own name, which takes it over.
Json own_entry(const Json& pattern, const Settings& source) {
  Json entry = pattern;
  for (const char* key : {"pattern", "exclude", "find_every"}) entry["table"].erase(key);
  entry["table"]["name"] = config::without_variables(source["table"]["name"].text);
  if (source["table"]["start"].text == "beginning") entry["table"]["start"] = "beginning";
  entry.erase("renamed_from");
  if (source["message"].has("topic_name"))
    entry["message"]["topic_name"] =
        config::without_variables(source["message"]["topic_name"].text);
  return entry;
}

Json start_at(const state::Progress& saved) {
  Json after = Json::array();
  for (const std::string& text : source::position_texts(saved))
    after.push_back(config::without_variables(text));
  if (after.empty()) return "beginning";
  return {{"after", after.size() == 1 ? after.front() : after}};
}

/// On a new state, `start: now` would skip the rows since, a pattern's `start` would apply to the
/// tables that came later, and a switch would be forgotten.
void keep_standing(Json& sources, const engine::Setup& setup, state::Store& store) {
  std::map<std::string, state::Summary> summaries = store.summaries();
  const Json before = sources;
  std::set<std::string> opened;
  for (const engine::Pattern& pattern : setup.patterns()) {
    const auto saved = store.document(engine::tables_shelf, pattern.name());
    const bool has_run = saved && !engine::FoundTables::unpack(saved->value).search.empty();
    if (!has_run || pattern.settings["table"]["start"].text == "beginning") continue;
    // From here on, any table without a source of its own is new.
    sources[pattern.name()]["table"]["start"] = "beginning";
    opened.insert(pattern.name());
  }
  for (const auto& plan : setup.plans()) {
    const state::Summary& summary = summaries[plan->name()];
    const std::string& pattern = setup.pattern_of(plan->name());
    const std::string& start = plan->settings["table"]["start"].text;
    if (!pattern.empty()) {
      if (!opened.contains(pattern) && !summary.switched_on) continue;
      sources[plan->name()] = own_entry(before[pattern], plan->settings);
    }
    Json& source = sources[plan->name()];
    if (summary.switched_on) source["enabled"] = *summary.switched_on ? "true" : "false";
    if (summary.identity.empty() || (start != "now" && !opened.contains(pattern))) continue;
    source["table"]["start"] = start_at(store.progress(plan->name()));
  }
}

}  // namespace

Json portable_configuration(const engine::Setup& setup, state::Store& store) {
  Json typed{{"state", nullptr}};
  typed.update(engine::exported(setup, store, true));
  typed["state"] = "${ROWCALL_STATE}";
  if (typed.contains("sources")) keep_standing(typed["sources"], setup, store);
  std::map<std::string, std::string> names;
  files_to_variables(typed, names);
  return typed;
}

Json for_replicas(Json configuration) {
  configuration["secret_key"] = "${ROWCALL_SECRET_KEY}";
  configuration["console"] = {
      {"listen", "0.0.0.0:8470"}, {"certificate", "/tls/tls.crt"}, {"key", "/tls/tls.key"}};
  return configuration;
}

std::set<std::filesystem::path> written_folders(const Json& configuration) {
  std::set<std::filesystem::path> folders;
  const auto add = [&](const Json& group, const char* key, bool is_folder) {
    const std::string text = group.is_object() ? group.value(key, "") : "";
    const bool is_file = std::string_view(key) != "url" || text.starts_with("sqlite:") ||
                         text.starts_with("jdbc:sqlite:");
    if (!is_file || text.find('/') == text.npos || text.find("${") != text.npos) return;
    const auto path = std::filesystem::path(text.substr(text.find('/'))).lexically_normal();
    folders.insert(is_folder ? path : path.parent_path());
  };
  for (const Json& sink : configuration.value("sinks", Json())) {
    add(sink.value("file", Json()), "path", false);
    add(sink.value("file", Json()), "folder", true);
  }
  for (const Json& database : configuration.value("databases", Json())) add(database, "url", false);
  add(configuration.value("console", Json()), "files", true);
  return folders;
}

}  // namespace rowcall::generate
