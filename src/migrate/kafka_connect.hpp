#pragma once

#include <filesystem>
#include <string>

#include "engine/settings/parts.hpp"
#include "migrate/remarks.hpp"

namespace rowcall::migrate {

struct Import {
  /// The configuration, under the remarks as comments. Its secrets are variables.
  std::string yaml;
  Remarks remarks;
};

/// Translates Confluent's or Aiven's JDBC source connector. `offsets` may be empty. Reaches
/// nothing. Throws UsageError.
Import import_kafka_connect(const std::filesystem::path& file, const std::filesystem::path& offsets,
                            const engine::Parts& parts);

}  // namespace rowcall::migrate
