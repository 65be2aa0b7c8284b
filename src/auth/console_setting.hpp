#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/settings.hpp"

namespace rowcall::auth {

/// Declares the root's `console`.
const Setting& console_setting();

/// Where the console listens, and whom it lets in.
struct ConsoleOptions {
  /// An IP address, without brackets.
  std::string address;
  std::uint16_t port = 0;
  /// Both are empty for plain HTTP.
  std::filesystem::path certificate;
  std::filesystem::path key;
  /// In lower case.
  std::vector<std::string> hosts;
  bool behind_proxy = false;
  bool public_metrics = false;
  Duration session_idle{};
  Duration session_limit{};

  /// Reaches nothing. Throws UsageError.
  static ConsoleOptions read(const Settings& console);

  bool has_tls() const { return !certificate.empty(); }
  /// Whether browsers reach it through HTTPS, its own or a proxy's.
  bool is_secure() const { return has_tls() || behind_proxy; }
  /// Whether a request's Host header names this server, and not a stranger's domain that has been
  /// pointed at it.
  bool answers_to(std::string_view host_header) const;
  /// What to type into a browser, with no closing slash.
  std::string url() const;
};

}  // namespace rowcall::auth
