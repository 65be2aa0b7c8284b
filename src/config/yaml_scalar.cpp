#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/reference.hpp"
#include "config/variables.hpp"
#include "core/error.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"

namespace rowcall::config {
namespace {

bool is_control(unsigned char byte) { return std::iscntrl(byte) != 0; }

bool needs_no_quotes(std::string_view text) {
  const auto is_harmless = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '/' || byte == '.' || byte == '-';
  };
  return !text.empty() && !text.starts_with('-') && !text.starts_with("...") &&
         std::ranges::all_of(text, is_harmless) && !equal_ignoring_case(text, "null");
}

}  // namespace

std::string yaml_scalar(std::string_view text) { return quoted_scalar(without_variables(text)); }

std::string quoted_scalar(std::string_view text) {
  if (!is_utf8(text) || text.find('\0') != std::string_view::npos) {
    throw UsageError("A configuration cannot hold text that is not UTF-8 or has a NUL character.");
  }
  if (needs_no_quotes(text)) return std::string(text);

  // Only double quotes can hold a control character.
  const char quote = std::ranges::any_of(text, is_control) ? '"' : '\'';
  std::string yaml(1, quote);
  for (const char byte : text) {
    if (is_control(byte)) {
      yaml += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<int>(byte));
      continue;
    }
    if (quote == '"' && (byte == '"' || byte == '\\')) yaml += '\\';
    if (quote == '\'' && byte == '\'') yaml += '\'';
    yaml += byte;
  }
  return yaml + quote;
}

}  // namespace rowcall::config
