#pragma once

#include <string>
#include <vector>

#include "migrate/connector.hpp"
#include "migrate/remarks.hpp"

namespace rowcall::migrate {

/// What a connector's single message transforms come to.
class Transforms {
 public:
  Transforms(Connector& connector, Remarks& remarks);

  /// False if one could not be carried over. It may have hidden something.
  bool is_complete() const { return is_complete_; }
  /// The fields of the key; none if records have no key.
  const std::vector<std::string>& key() const { return key_; }
  /// Whether the key is its one field's value, rather than a struct.
  bool key_is_bare() const { return key_is_bare_; }
  /// Lua statements that change `row`, a line each.
  const std::string& script() const { return script_; }

  bool has_routes() const { return !routes_.empty(); }
  /// The topic after every RegexRouter. Throws UsageError.
  std::string route(std::string topic) const;

 private:
  struct Route {
    Settings regex;
    std::string replacement;
  };

  /// Gives false, having taken nothing, for one that has no equivalent.
  bool read(Connector& connector, const std::string& prefix, std::string_view type);
  void replace_fields(Connector& connector, const std::string& prefix);

  bool is_complete_ = true;
  std::vector<std::string> key_;
  bool key_is_bare_ = false;
  std::string script_;
  std::vector<Route> routes_;
};

}  // namespace rowcall::migrate
