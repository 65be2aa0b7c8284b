#include "engine/settings/additions.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace rowcall::engine {

std::string FoundTables::pack() const {
  const nlohmann::ordered_json json{{"search", search}, {"tables", tables}, {"failure", failure}};
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

FoundTables FoundTables::unpack(const std::string& packed) {
  const auto json = nlohmann::ordered_json::parse(packed);
  return {json.at("search"), json.at("tables").get<std::map<std::string, bool>>(),
          json.at("failure")};
}

Additions Additions::read(state::Store& store, const Vault& vault) {
  Additions additions;
  for (const state::Document& document : store.documents(settings_shelf)) {
    const std::size_t slash = document.key.find('/');
    additions.entries.push_back({.section = document.key.substr(0, slash),
                                 .name = document.key.substr(slash + 1),
                                 .json = vault.open(document.key, document.value),
                                 .version = document.version});
  }
  for (const state::Document& document : store.documents(tables_shelf))
    additions.found[document.key] = FoundTables::unpack(document.value);
  return additions;
}

const MadeEntry* Additions::find(std::string_view section, std::string_view name) const {
  const auto match = std::ranges::find_if(entries, [&](const MadeEntry& entry) {
    return entry.name == name && entry.section == section;
  });
  return match == entries.end() ? nullptr : &*match;
}

void Additions::put(MadeEntry entry) {
  remove(entry.section, entry.name);
  const auto place = std::ranges::lower_bound(entries, entry.key(), {}, &MadeEntry::key);
  entries.insert(place, std::move(entry));
}

void Additions::remove(std::string_view section, std::string_view name) {
  std::erase_if(entries, [&](const MadeEntry& entry) {
    return entry.name == name && entry.section == section;
  });
}

}  // namespace rowcall::engine
