#include "format/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "core/json_text.hpp"
#include "core/message.hpp"
#include "core/text.hpp"
#include "format/encoder.hpp"
#include "format/xml_name.hpp"

namespace rowcall::format {
namespace {

const Setting& header_field_setting() {
  static const Setting setting{.help = "The field that holds the header's value."};
  return setting;
}

const Setting& header_value_setting() {
  static const Setting setting{.help = "The header's value."};
  return setting;
}

/// The `choices` of `format` and `nulls` are in the order of their enumerations.
template <typename Choice>
Choice chosen(const Settings& setting) {
  const auto declared = std::ranges::find(message_setting().fields, setting.name, &Setting::name);
  return static_cast<Choice>(std::ranges::find(declared->choices, setting.text) -
                             declared->choices.begin());
}

void refuse(const Settings& message, std::initializer_list<std::string_view> names,
            std::string_view why) {
  for (const std::string_view name : names) {
    if (message.has(name)) message[name].fail(fmt::format("'{}' {}.", name, why));
  }
}

void refuse_misfits(const Settings& message, const Options& options) {
  if (options.column) {
    constexpr std::string_view why = "does not go with 'column', which is sent as it is";
    refuse(message, {"nulls"}, why);
    if (!options.cloud_events) refuse(message, {"format"}, why);
    if (options.per_poll) message["per"].fail("With 'column', each row is a message of its own.");
  }
  if (options.per_poll) {
    refuse(message, {"key", "headers", "topic"},
           "takes a value from one row, but each message holds a whole poll. Set 'per: row'");
  }
  if (options.format != Format::xml) {
    refuse(message, {"namespace", "root_element", "row_element"}, "needs 'format: xml'");
  }
  if (options.format != Format::biztalk_oracle && options.format != Format::biztalk_sql) {
    refuse(message, {"polling_id"}, "needs the format biztalk-oracle or biztalk-sql");
  }
  if (!options.cloud_events) refuse(message, {"cloudevents"}, "needs 'format: cloudevents'");
  if (options.avro) {
    refuse(message, {"nulls"}, "does not go with Avro, where every field may be null");
  } else {
    refuse(message, {"avro"}, "needs 'format: avro'");
  }
  if (!is_xml(options.format)) {
    refuse(message, {"element_case"}, "needs one of the XML formats");
    if (options.nulls == Nulls::empty) {
      message["nulls"].fail("JSON has no empty value. Use 'nil', which writes null, or 'omit'.");
    }
  }
  if (options.format == Format::biztalk_sql && options.polling_id.empty()) {
    message["format"].fail("biztalk-sql needs a 'polling_id': the InboundID of the adapter's URI.");
  }
}

void refuse_misfit_envelopes(const Settings& message, const Options& options) {
  if (options.per_poll && options.cloud_events) {
    message["per"].fail("Each row is a CloudEvent of its own. The HTTP sink can send batches.");
  }
  if (options.per_poll && options.avro && options.avro->framing != avro::Framing::container) {
    message["per"].fail("Only a container file holds several records, and it needs no registry.");
  }
  if (!options.cloud_events) return;
  for (const std::string_view group : {"headers", "constant_headers"}) {
    for (const Settings& header : message[group].children) {
      const std::string name = lower_case(header.name);
      if (name.starts_with("ce-") || name.starts_with("ce_") || name == "content-type") {
        header.fail(fmt::format(
            "The header '{}' belongs to CloudEvents. Add attributes under cloudevents.extensions.",
            header.name));
      }
    }
  }
}

void refuse_bad_xml_names(const Settings& message, Format format) {
  for (const std::string_view key : {"root_element", "row_element"}) {
    const Settings& name = message[key];
    if (name.given &&
        (name.text.empty() || !is_utf8(name.text) || xml_name(name.text) != name.text)) {
      name.fail(fmt::format("'{}' cannot be the name of an XML element.", name.text));
    }
  }
  const Settings& uri = message[format == Format::xml ? "namespace" : "polling_id"];
  const auto is_misfit = [](unsigned char byte) { return byte <= ' ' || byte == '"'; };
  // biztalk-sql escapes its id.
  if (!is_utf8(uri.text) ||
      (format != Format::biztalk_sql && std::ranges::any_of(uri.text, is_misfit))) {
    uri.fail(fmt::format("'{}' goes into a URI, so it must be UTF-8 with no spaces or quotes.",
                         uri.name));
  }
}

void read_headers(const Settings& headers, bool constant, std::vector<HeaderOption>& options) {
  for (const Settings& header : headers.children) {
    const auto is_named = [&](std::string_view name) {
      return equal_ignoring_case(name, header.name);
    };
    if (header.name.empty()) header.fail("A header needs a name.");
    if (is_named(id_header) || is_named(late_header)) {
      header.fail(fmt::format("The header '{}' is set by rowcall itself.", header.name));
    }
    if (std::ranges::any_of(options, is_named, &HeaderOption::name)) {
      header.fail(fmt::format("The header '{}' is set twice.", header.name));
    }
    options.push_back({header.name, header.text, constant});
  }
}

Nulls default_nulls(Format format) {
  if (format == Format::biztalk_oracle) return Nulls::empty_text;
  return format == Format::biztalk_sql ? Nulls::omit : Nulls::nil;
}

}  // namespace

const Setting& message_setting() {
  using Kind = Setting::Kind;
  static const Setting setting{
      .name = "message",
      .kind = Kind::group,
      .help = "How records become messages. Without it, each one is sent as a JSON object.",
      .fields = {
          {.name = "format",
           .kind = Kind::choice,
           .help =
               "How a record is written. `biztalk-oracle` is the POLLINGSTMT message of "
               "BizTalk's Oracle adapter, and `biztalk-sql` is the TypedPolling message of its "
               "SQL Server adapter. `cloudevents` wraps the JSON, or the `column`, in an event.",
           .fallback = "json",
           .choices = {"json", "xml", "biztalk-oracle", "biztalk-sql", "cloudevents", "avro"}},
          {.name = "column", .help = "The field that is the whole message, sent byte for byte."},
          {.name = "per",
           .kind = Kind::choice,
           .help = "Whether a message holds one row or all the rows of a poll. The default is "
                   "`poll` for the BizTalk formats, else `row`.",
           .choices = {"row", "poll"}},
          {.name = "key",
           .kind = Kind::names,
           .help = "The field or fields that make the message's key. The default is the primary "
                   "key; with `column`, per poll or with no primary key, it is the source's name."},
          {.name = "headers",
           .kind = Kind::map,
           .help = "Headers whose values come from fields. One whose field is NULL is left out.",
           .each = header_field_setting},
          {.name = "constant_headers",
           .kind = Kind::map,
           .help = "Headers that are the same on every message.",
           .each = header_value_setting},
          {.name = "topic",
           .help =
               "The field that names the message's topic, or a text with `{field}` places. Where a "
               "field is NULL, the sink's own topic is used."},
          {.name = "topic_name",
           .help = "The topic of all the source's messages, in place of the sink's own, unless "
                   "`topic` gives one. With a table `pattern`, `{schema}` and `{table}` are filled "
                   "in."},
          {.name = "nulls",
           .kind = Kind::choice,
           .help = "How NULL is written: as an empty element, as `xsi:nil` (in JSON, `null`), or "
                   "not at all. The default is `nil` for `json` and `xml`, and `omit` for "
                   "`biztalk-sql`. `biztalk-oracle` leaves text empty and marks other types nil.",
           .choices = {"empty", "nil", "omit"}},
          {.name = "polling_id",
           .help = "The adapter's PollingId (`biztalk-oracle`) or InboundID (`biztalk-sql`, which "
                   "requires it). It ends the message's namespace."},
          {.name = "element_case",
           .kind = Kind::choice,
           .help = "`upper` writes a column's name in capitals unless it already has one, as "
                   "Oracle does with names that were not quoted. The default is `upper` for "
                   "`biztalk-oracle`, else `keep`.",
           .choices = {"keep", "upper"}},
          {.name = "namespace", .help = "The namespace of every element, for `xml`."},
          {.name = "root_element",
           .help = "The element around the rows, for `xml`. Per poll the default is `rows`; per "
                   "row there is none unless this is set."},
          {.name = "row_element", .help = "The element of one row, for `xml`.", .fallback = "row"},
          cloud_events_setting(),
          avro::setting(),
      }};
  return setting;
}

Options Options::read(const std::string& source, const Settings& message) {
  Options options = for_format(
      source, message, message.has("format") ? chosen<Format>(message["format"]) : Format::json);
  refuse_misfits(message, options);
  refuse_misfit_envelopes(message, options);
  refuse_bad_xml_names(message, options.format);
  return options;
}

Options Options::for_format(const std::string& source, const Settings& message, Format format) {
  Options options{.format = format};
  if (message.has("column")) options.column = message["column"].text;
  const bool oracle = options.format == Format::biztalk_oracle;
  options.per_poll = message.has("per") ? message["per"].text == "poll"
                                        : oracle || options.format == Format::biztalk_sql;
  options.nulls =
      message.has("nulls") ? chosen<Nulls>(message["nulls"]) : default_nulls(options.format);

  options.key = message["key"].names();
  if (message.has("key") && options.key.empty()) message["key"].fail("'key' names no field.");
  read_headers(message["headers"], false, options.headers);
  read_headers(message["constant_headers"], true, options.headers);
  if (message.has("topic")) {
    options.topic = TextTemplate(message["topic"]);
    if (options.topic->names.empty()) options.topic = {{"", ""}, {message["topic"].text}};
  }
  options.topic_name = message["topic_name"].text;
  if (message.has("topic_name") && options.topic_name.empty())
    message["topic_name"].fail("'topic_name' cannot be empty.");
  if (format == Format::cloud_events) options.cloud_events.emplace(source, message["cloudevents"]);
  if (format == Format::avro) options.avro.emplace(source, message["avro"]);

  options.polling_id = message["polling_id"].text;
  options.xml_namespace = message["namespace"].text;
  options.root_element = message["root_element"].text;
  if (options.per_poll && options.root_element.empty()) options.root_element = "rows";
  options.row_element = message.has("row_element") ? message["row_element"].text : "row";
  options.upper_case_elements =
      message.has("element_case") ? message["element_case"].text == "upper" : oracle;
  return options;
}

}  // namespace rowcall::format
