#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/settings.hpp"
#include "core/text_template.hpp"
#include "format/avro/options.hpp"
#include "format/cloud_events/options.hpp"

namespace rowcall::format {

enum class Format : std::uint8_t { json, xml, biztalk_oracle, biztalk_sql, cloud_events, avro };

inline bool is_xml(Format format) { return format >= Format::xml && format <= Format::biztalk_sql; }

enum class Nulls : std::uint8_t {
  empty,
  nil,
  omit,
  /// Text is empty and the rest is nil, since no empty number or date fits BizTalk's own schemas.
  empty_text,
};

struct HeaderOption {
  std::string name;
  /// A field's name, or the value itself.
  std::string text;
  bool constant = false;
};

/// A source's `message` group, with the defaults that depend on the format filled in.
struct Options {
  /// Throws UsageError for settings that cannot work together.
  static Options read(const std::string& source, const Settings& message);
  /// What `message` would mean with another format, which ignores the settings that it lacks.
  static Options for_format(const std::string& source, const Settings& message, Format format);

  Format format = Format::json;
  std::optional<std::string> column;
  bool per_poll = false;
  Nulls nulls = Nulls::nil;

  std::vector<std::string> key;
  std::vector<HeaderOption> headers;
  std::optional<TextTemplate> topic;
  /// The topic where `topic` gives none. Empty for the sink's own.
  std::string topic_name;

  /// Each is set for its own format.
  std::optional<CloudEventOptions> cloud_events;
  std::optional<avro::Options> avro;

  std::string polling_id;
  std::string xml_namespace;
  /// Empty where a row stands alone.
  std::string root_element;
  std::string row_element;
  bool upper_case_elements = false;
};

}  // namespace rowcall::format
