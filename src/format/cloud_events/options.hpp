#pragma once

#include <cctz/time_zone.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/message.hpp"
#include "core/text_template.hpp"

namespace rowcall::format {

/// Declares the group `cloudevents`.
Setting cloud_events_setting();

struct CloudEventOptions {
  /// Throws UsageError.
  CloudEventOptions(const std::string& source_name, const Settings& group);

  CloudEvents mode;
  std::string source;
  /// How the default type starts.
  std::string type_prefix;
  std::optional<TextTemplate> type;
  /// The subject and the extensions, by name.
  std::vector<std::pair<std::string, TextTemplate>> optional_attributes;
  std::optional<std::string> time;
  std::optional<cctz::time_zone> time_zone;
};

}  // namespace rowcall::format
