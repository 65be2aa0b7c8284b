#include "config/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "config/scalars.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace rowcall::config {
namespace {

/// What a map or list holds in the end, or else the setting itself.
const Setting& innermost(const Setting& setting) {
  std::vector<const Setting*> passed{&setting};
  while (passed.back()->each != nullptr &&
         std::ranges::count(passed, &passed.back()->each()) == 0) {
    passed.push_back(&passed.back()->each());
  }
  return *passed.back();
}

std::string kind_text(const Setting& setting) {
  const Setting& inner = innermost(setting);
  std::string each = inner.fields.empty() ? expectation(inner) : "a group";
  if (&inner != &setting) {
    return fmt::format("{}, each {}",
                       setting.kind == Setting::Kind::map ? "named entries" : "a list", each);
  }
  if (setting.kind == Setting::Kind::secret) return "secret text";
  if (setting.kind == Setting::Kind::code) return "code";
  if (!setting.shorthand.empty()) return "a group, or just its " + setting.shorthand;
  if (setting.fields.empty() || setting.choices.empty()) return each;
  return alternatives(setting.choices) + ", or a group";
}

/// The setting's own help, and what it demands of its keys.
std::string introduction(const Setting& setting) {
  const Setting& inner = innermost(setting);
  std::vector<std::string> sentences{setting.help};
  if (inner.help != setting.help) sentences.push_back(inner.help);
  if (!inner.one_of.empty()) {
    sentences.push_back(fmt::format("Give exactly one of {}.", alternatives(inner.one_of)));
  }
  std::erase(sentences, "");
  return join(sentences, " ");
}

std::string path_to(std::string_view parent, std::string_view name) {
  return fmt::format("{}{}{}", parent, parent.empty() ? "" : ".", name);
}

/// Keeps `text` inside one cell of a table.
std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char letter : text) {
    if (letter == '|') cell += '\\';
    cell += letter == '\n' ? ' ' : letter;
  }
  return cell;
}

/// The path of the section on each group. One that holds itself or is shared has only one.
using SectionPaths = std::map<const Setting*, std::string>;

std::string table_row(const Setting& field, const SectionPaths& sections) {
  std::string key = fmt::format("`{}`", field.name);
  if (const auto section = sections.find(&innermost(field)); section != sections.end()) {
    std::string anchor = section->second;
    std::erase(anchor, '.');
    key = fmt::format("[{}](#{})", key, anchor);
  }
  std::string fallback = field.required ? "required" : "";
  if (!field.fallback.empty()) fallback = fmt::format("`{}`", field.fallback);
  return fmt::format("| {} | {} | {} | {} |\n", key, table_cell(kind_text(field)),
                     table_cell(fallback), table_cell(field.help));
}

std::string sections_from(const Setting& setting, const std::string& path, SectionPaths& sections) {
  std::string page = path.empty() ? "## Top level\n\n" : fmt::format("\n## `{}`\n\n", path);
  if (const std::string text = introduction(setting); !text.empty()) page += text + "\n\n";
  page += "| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
  std::string below;
  for (const Setting& field : innermost(setting).fields) {
    const Setting& inner = innermost(field);
    const std::string inner_path = path_to(path, field.name);
    if (!inner.fields.empty() && sections.emplace(&inner, inner_path).second) {
      below += sections_from(field, inner_path, sections);
    }
    page += table_row(field, sections);
  }
  return page + below;
}

/// Whole lines of at most 80 columns, where the words allow it.
std::string wrapped(std::string_view text, std::size_t indent) {
  std::string lines;
  std::string line;
  for (const std::string_view word : split(text, " ")) {
    if (!line.empty() && line.size() + 1 + word.size() > 80)
      lines += std::exchange(line, "") + '\n';
    line.append(line.empty() ? indent : 1, ' ').append(word);
  }
  return text.empty() ? "" : lines + line + '\n';
}

std::string headline(std::string_view name, const Setting& setting) {
  return fmt::format("{}: {}{}{}{}", name, kind_text(setting), setting.required ? "; required" : "",
                     setting.fallback.empty() ? "" : "; default ", setting.fallback);
}

const Setting& find_setting(const Setting& root, std::string_view dotted_path) {
  const Setting* setting = &root;
  std::string path;
  for (const std::string_view name : split(dotted_path, ".")) {
    const Setting& group = innermost(*setting);
    const auto field = std::ranges::find(group.fields, name, &Setting::name);
    if (field == group.fields.end()) {
      throw UsageError(fmt::format(
          "There is no setting '{}'.{}{}", path_to(path, name),
          suggestion(name, field_names(group)),
          setting->each != nullptr ? " A path leaves out the names that you choose." : ""));
    }
    setting = &*field;
    path = path_to(path, name);
  }
  return *setting;
}

}  // namespace

std::string markdown_reference(const Setting& root) {
  SectionPaths sections;
  return "# Settings\n\n"
         "Every key of a [configuration](configuration.md). This page is generated from the "
         "settings' declarations.\nA heading leaves out the names that you choose, and "
         "`rowcall settings HEADING` prints its section.\n\n" +
         sections_from(root, "", sections);
}

std::string help_text(const Setting& root, std::string_view dotted_path) {
  const Setting& setting = dotted_path.empty() ? root : find_setting(root, dotted_path);
  std::string text =
      dotted_path.empty() ? "The configuration\n" : wrapped(headline(dotted_path, setting), 0);
  text += wrapped(introduction(setting), 2);
  for (const Setting& field : innermost(setting).fields) {
    text += '\n' + wrapped(headline(field.name, field), 2) + wrapped(field.help, 6);
  }
  return text;
}

}  // namespace rowcall::config
