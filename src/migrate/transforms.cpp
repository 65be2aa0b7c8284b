#include "migrate/transforms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "core/text.hpp"

namespace rowcall::migrate {
namespace {

constexpr std::size_t most_transforms = 100;

/// The first of two names that a setting has had.
std::vector<std::string> either_list(Connector& connector, const std::string& prefix,
                                     const char* name, const char* older) {
  const std::vector<std::string> old = connector.take_list(prefix + older);
  const std::vector<std::string> current = connector.take_list(prefix + name);
  return current.empty() ? old : current;
}

std::string lua_string(std::string_view text) {
  std::string lua = "'";
  for (const char byte : text) {
    const bool is_special = byte == '\'' || byte == '\\' || static_cast<unsigned char>(byte) < ' ';
    lua += is_special ? fmt::format("\\{:03}", static_cast<int>(byte)) : std::string(1, byte);
  }
  return lua + '\'';
}

}  // namespace

Transforms::Transforms(Connector& connector, Remarks& remarks) {
  for (const std::string& name : connector.take_list("transforms", most_transforms)) {
    const std::string prefix = "transforms." + name + '.';
    const std::string type = connector.take_text(prefix + "type");
    const std::string_view family = "org.apache.kafka.connect.transforms.";
    const bool is_conditional = !connector.peek(prefix + "predicate").empty();
    if (!is_conditional && type.starts_with(family) &&
        read(connector, prefix, std::string_view(type).substr(family.size()))) {
      continue;
    }
    is_complete_ = false;
    for (const std::string& key : connector.keys_under(prefix)) connector.take(key);
    const std::string what =
        fmt::format("transforms.{} ({}{})", name, type.substr(type.rfind('.') + 1),
                    is_conditional ? ", with a predicate" : "");
    remarks.not_carried.add(what);
    remarks.differences.add(fmt::format("{} is not applied.", what));
    remarks.to_do.add(
        "A transform has no equivalent here, and may have been hiding data, so the sources are "
        "switched off. Write it as a flow, then remove 'enabled: false'.");
  }
}

bool Transforms::read(Connector& connector, const std::string& prefix, std::string_view type) {
  if (type == "ValueToKey") {
    key_ = connector.take_list(prefix + "fields");
    key_is_bare_ = false;
  } else if (type == "ExtractField$Key" &&
             std::ranges::count(key_, connector.peek(prefix + "field")) > 0) {
    key_ = {connector.take_text(prefix + "field")};
    key_is_bare_ = true;
  } else if (type == "RegexRouter") {
    std::string replacement = connector.take_name(prefix + "replacement");
    // Java drops them, and no topic's name has one.
    std::erase(replacement, '\\');
    routes_.push_back({connector.take(prefix + "regex"), std::move(replacement)});
  } else if (type == "ReplaceField$Value") {
    replace_fields(connector, prefix);
  } else if (type == "InsertField$Value" && connector.keys_under(prefix).size() == 3 &&
             !connector.peek(prefix + "static.value").empty()) {
    std::string field = connector.take_text(prefix + "static.field");
    if (field.ends_with('!') || field.ends_with('?')) field.pop_back();
    script_ += fmt::format("row[{}] = {}\n", lua_string(field),
                           lua_string(connector.take_text(prefix + "static.value")));
  } else {
    return false;
  }
  return true;
}

void Transforms::replace_fields(Connector& connector, const std::string& prefix) {
  const auto table_of = [](const std::vector<std::string>& names) {
    std::vector<std::string> entries;
    entries.reserve(names.size());
    for (const std::string& name : names) {
      const std::size_t colon = name.find(':');
      entries.push_back(
          fmt::format("[{}] = {}", lua_string(trim(name.substr(0, colon))),
                      colon == name.npos ? "true" : lua_string(trim(name.substr(colon + 1)))));
    }
    return '{' + join(entries, ", ") + '}';
  };
  const auto kept = either_list(connector, prefix, "include", "whitelist");
  script_ += fmt::format(
      "do\n"
      "  local dropped, renamed, out = {}, {}, {{}}\n"
      "{}"
      "  for name, value in pairs(row) do\n"
      "    if {}not dropped[name] then out[renamed[name] or name] = value end\n"
      "  end\n"
      "  row = out\n"
      "end\n",
      table_of(either_list(connector, prefix, "exclude", "blacklist")),
      table_of(connector.take_list(prefix + "renames")),
      kept.empty() ? "" : fmt::format("  local kept = {}\n", table_of(kept)),
      kept.empty() ? "" : "kept[name] and ");
}

std::string Transforms::route(std::string topic) const {
  for (const auto& [regex, replacement] : routes_) {
    require_short(regex.text, regex);
    require_short(topic, regex);
    try {
      // By default the library backtracks, and (a*)*b would take it for ever.
      const std::regex route(regex.text,
                             std::regex::ECMAScript | std::regex_constants::__polynomial);
      if (std::smatch match; std::regex_match(topic, match, route))
        topic = match.format(replacement);
    } catch (const std::regex_error&) {
      regex.fail(fmt::format("'{}' is a regular expression that rowcall cannot read.", regex.name));
    }
  }
  return topic;
}

}  // namespace rowcall::migrate
