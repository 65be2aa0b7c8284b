#include "format/cloud_events/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "format/cloud_events/attributes.hpp"
#include "http/request.hpp"
#include "schedule/time_zone.hpp"

namespace rowcall::format {
namespace {

constexpr std::string_view small_letters_and_digits = "abcdefghijklmnopqrstuvwxyz0123456789";

TextTemplate attribute_template(const Settings& setting) {
  if (setting.text.empty() || !is_attribute_text(setting.text)) {
    setting.fail(fmt::format("'{}' must be UTF-8 with no control characters, and not be empty.",
                             setting.name));
  }
  return TextTemplate(setting);
}

void require_extension_name(const Settings& extension) {
  constexpr std::array<std::string_view, 9> reserved{"data",        "datacontenttype", "dataschema",
                                                     "id",          "source",          "time",
                                                     "specversion", "subject",         "type"};
  const std::string& name = extension.name;
  if (name.empty() || name.size() > 20 ||
      name.find_first_not_of(small_letters_and_digits) != std::string::npos) {
    extension.fail("An extension's name must be 1 to 20 lower-case letters and digits.");
  }
  if (std::ranges::count(reserved, name) > 0)
    extension.fail(fmt::format("'{}' belongs to CloudEvents itself, and is no extension.", name));
}

bool is_uri_reference(std::string_view text) {
  const auto is_misfit = [](char character) {
    const auto byte = static_cast<unsigned char>(character);
    return byte <= ' ' || byte > '~' ||
           std::string_view(R"("<>\^`{|})").find(character) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::none_of(text, is_misfit);
}

}  // namespace

Setting cloud_events_setting() {
  using Kind = Setting::Kind;
  return {
      .name = "cloudevents",
      .kind = Kind::group,
      .help = "The events of `format: cloudevents`.",
      .fields = {
          {.name = "mode",
           .kind = Kind::choice,
           .help = "Whether the attributes stand in a JSON envelope or travel as headers.",
           .fallback = "structured",
           .choices = {"structured", "binary"}},
          {.name = "source",
           .help = "A URI for where events come from. The default is "
                   "`/rowcall/` and the source's name."},
          {.name = "type",
           .help = "The event's type, with `{field}` places. The default is `rowcall.NAME.row`, "
                   "or `rowcall.NAME.{object}.{verb}` for an events source."},
          {.name = "subject", .help = "What the event is about, with `{field}` places."},
          {.name = "time",
           .help = "The field that says when it happened. An events source uses its event's time, "
                   "if the zone of that is known."},
          {.name = "time_zone", .help = "The IANA zone of a time that is stored without one."},
          {.name = "extensions",
           .kind = Kind::map,
           .help = "More attributes, by name.",
           .each = []() -> const Setting& {
             static const Setting value{.help = "The attribute's text, with `{field}` places."};
             return value;
           }}}};
}

CloudEventOptions::CloudEventOptions(const std::string& source_name, const Settings& group)
    : mode(group["mode"].text == "binary" ? CloudEvents::binary : CloudEvents::structured),
      source(group.has("source") ? group["source"].text
                                 : "/rowcall/" + http::percent_encoded(source_name)),
      type_prefix(fmt::format("rowcall.{}.", source_name)) {
  if (!is_uri_reference(source))
    group["source"].fail("'source' must be a URI, such as /shop/orders or urn:shop:orders.");
  if (group.has("type")) type = attribute_template(group["type"]);
  if (group.has("subject"))
    optional_attributes.emplace_back("subject", attribute_template(group["subject"]));
  for (const Settings& extension : group["extensions"].children) {
    require_extension_name(extension);
    optional_attributes.emplace_back(extension.name, attribute_template(extension));
  }
  if (group.has("time")) time = group["time"].text;
  if (group.has("time_zone")) time_zone = schedule::load_zone(group["time_zone"]);
}

}  // namespace rowcall::format
