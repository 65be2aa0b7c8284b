#include "config/json_form.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "config/reader.hpp"
#include "config/reference.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace rowcall::config {
namespace {

/// Makes nodes whose `line` is the number of their dotted path.
class NodeMaker {
 public:
  YamlNode::Entry entry(const std::string* key, const Json& json, const std::string& path,
                        int depth) {
    if (depth > most_depth) {
      throw UsageError(
          fmt::format("{}: This is nested more than {} deep.", paths_.front(), most_depth));
    }
    YamlNode node{.line = static_cast<int>(paths_.size())};
    paths_.push_back(path);
    if (json.is_structured()) {
      node.kind = json.is_object() ? YamlNode::Kind::map : YamlNode::Kind::list;
      for (const auto& item : json.items()) {
        node.entries.push_back(entry(json.is_object() ? &item.key() : nullptr, item.value(),
                                     fmt::format("{}.{}", path, cut(item.key(), 100)), depth + 1));
      }
    } else {
      node.kind = json.is_null() ? YamlNode::Kind::null : YamlNode::Kind::scalar;
      node.text = json.is_string() ? json.get<std::string>() : json.dump();
    }
    YamlNode::Entry made;
    if (key != nullptr) {
      made.key = std::make_shared<YamlNode>(
          YamlNode{.kind = YamlNode::Kind::scalar, .line = node.line, .text = *key});
    }
    made.value = std::make_shared<YamlNode>(std::move(node));
    return made;
  }

  const std::string& path(int line) const { return paths_.at(line); }

 private:
  std::vector<std::string> paths_;
};

Json json_of(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::null) return {};
  if (node.kind == YamlNode::Kind::scalar) return node.text;
  Json json = node.kind == YamlNode::Kind::map ? Json::object() : Json::array();
  for (const YamlNode::Entry& entry : node.entries) {
    if (entry.key) {
      // The keys are known to differ, and a search for each would take quadratic time.
      json.get_ref<Json::object_t&>().emplace_back(entry.key->text, json_of(*entry.value));
    } else {
      json.push_back(json_of(*entry.value));
    }
  }
  return json;
}

/// Whether a literal block gives `text` back unchanged.
bool fits_a_block(std::string_view text) {
  const auto is_odd = [](unsigned char byte) { return byte != '\n' && std::iscntrl(byte) != 0; };
  return text.find('\n') < text.size() - 1 && !text.starts_with(' ') && !text.starts_with('\n') &&
         !text.ends_with("\n\n") && text.find(" \n") == std::string_view::npos &&
         !text.ends_with(' ') && std::ranges::none_of(text, is_odd);
}

void write_text(std::string& yaml, std::string_view text, const std::string& indent) {
  if (!fits_a_block(text)) {
    yaml += fmt::format(" {}\n", quoted_scalar(text));
    return;
  }
  yaml += text.ends_with('\n') ? " |\n" : " |-\n";
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : split(text, "\n"))
    yaml += line.empty() ? "\n" : fmt::format("{}{}\n", indent, line);
}

void write_entries(std::string& yaml, const Json& json, const std::string& indent) {
  for (const auto& item : json.items()) {
    if (indent.empty() && !yaml.empty() && item.value().is_structured()) yaml += '\n';
    const bool follows_dash = yaml.ends_with('-');
    yaml += follows_dash ? " " : indent;
    yaml += json.is_object() ? quoted_scalar(item.key()) + ':' : "-";
    const Json& value = item.value();
    if (value.is_string()) {
      write_text(yaml, value.get_ref<const std::string&>(), indent + "  ");
    } else if (value.is_primitive() || value.empty()) {
      yaml += fmt::format(" {}\n", value.dump());
    } else {
      if (json.is_object()) yaml += '\n';
      write_entries(yaml, value, indent + "  ");
    }
  }
}

}  // namespace

Settings read_json(const Json& json, const Setting& setting, const std::string& name,
                   const std::string& path, const std::filesystem::path& folder) {
  NodeMaker maker;
  return read_node(maker.entry(&name, json, path, 1), setting, fmt::format("'{}'", name),
                   {.place = [&](int line) { return maker.path(line); }, .folder = folder});
}

Json typed_json(std::string_view yaml, const std::string& file) {
  return json_of(*parse_document(yaml, file));
}

std::string typed_yaml(const Json& json) {
  std::string yaml;
  write_entries(yaml, json, "");
  return yaml;
}

}  // namespace rowcall::config
