#include "format/avro/options.hpp"

#include <algorithm>

#include "core/json_text.hpp"
#include "core/text.hpp"
#include "format/avro/registry.hpp"
#include "format/xml_name.hpp"

namespace rowcall::format::avro {
namespace {

bool is_name(std::string_view text) {
  return !text.empty() && is_utf8(text) && escaped_name(text) == text;
}

Framing framing_of(const Settings& group) {
  if (!group.has("registry"))
    return group["framing"].text == "bare" ? Framing::bare : Framing::container;
  if (group.has("framing"))
    group["framing"].fail("With a 'registry', each message starts with the id of its schema.");
  return Framing::registry;
}

}  // namespace

Setting setting() {
  using Kind = Setting::Kind;
  return {
      .name = "avro",
      .kind = Kind::group,
      .help = "The schema and the framing of `format: avro`.",
      .fields = {
          {.name = "name", .help = "The record's name. The default is the source's."},
          {.name = "namespace", .help = "The record's namespace.", .fallback = "rowcall"},
          {.name = "outliers",
           .kind = Kind::choice,
           .help = "What becomes of a value that its field's type cannot hold, such as NaN in a "
                   "decimal. To `keep` it, fields are unions with `string`. To `park` its row "
                   "leaves each field one type, which some consumers need.",
           .fallback = "keep",
           .choices = {"keep", "park"}},
          {.name = "framing",
           .kind = Kind::choice,
           .help = "With no registry: whether each message is a container file that holds its "
                   "schema, or the bare record.",
           .fallback = "container",
           .choices = {"container", "bare"}},
          registry_setting()}};
}

Options::Options(const std::string& source_name, const Settings& group)
    : name(group.has("name") ? group["name"].text : escaped_name(source_name)),
      space(group["namespace"].given ? group["namespace"].text : "rowcall"),
      framing(framing_of(group)),
      keeps_outliers(group["outliers"].text != "park") {
  if (group.has("name") && !is_name(name))
    group["name"].fail(
        "An Avro name has letters A to Z, digits and '_', and starts with no digit.");
  if (!std::ranges::all_of(split(space, "."), is_name))
    group["namespace"].fail("An Avro namespace is names with dots between, such as com.example.");
}

std::string escaped_name(std::string_view name) {
  if (name.empty()) return "_";
  return escape_name(name, [](std::uint32_t code, bool first) {
    return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') || code == '_' ||
           (!first && code >= '0' && code <= '9');
  });
}

}  // namespace rowcall::format::avro
