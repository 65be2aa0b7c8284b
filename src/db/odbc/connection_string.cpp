#include "db/odbc/connection_string.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"

namespace rowcall::db::odbc {
namespace {

using Entry = ConnectionString::Entry;

auto has_key(std::string_view key) {
  return [key](const Entry& entry) { return equal_ignoring_case(entry.key, key); };
}

[[noreturn]] void refuse_entry(int number, std::string_view problem) {
  throw UsageError(fmt::format(
      "Entry number {} of the connection string {}. A password with a ; belongs under `password:`.",
      number, problem));
}

std::string escaped(const Entry& entry, Escaping escaping) {
  const std::string& value = entry.value;
  const auto refuse = [&](std::string_view what) {
    const std::string name =
        entry.number == 0 ? entry.key : fmt::format("entry number {}", entry.number);
    return UsageError(
        fmt::format("The value of {} has {}, which this ODBC driver cannot take.", name, what));
  };
  if (value.find('\0') != std::string::npos) throw refuse("a NUL character");
  const bool delicate =
      value.find(';') != std::string::npos || value.starts_with('{') || trim(value) != value;
  if (escaping == Escaping::none && !entry.braced) {
    if (delicate) throw refuse("a semicolon, a leading brace or a blank at one end");
    return value;
  }
  if (!delicate && !entry.braced && value.find_first_of("{}") == std::string::npos) return value;
  if (escaping != Escaping::plain_braces) return fmt::format("{{{}}}", doubled(value, '}'));
  if (value.find('}') == std::string::npos) return fmt::format("{{{}}}", value);
  // Versions of these drivers differ on whether `}}` is one brace or two.
  if (delicate) throw refuse("both a closing brace and a semicolon, leading brace or outer blank");
  return value;
}

}  // namespace

bool take_braced(std::string_view& rest, std::string& value) {
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest.substr(at).starts_with("}}")) {
      ++at;
    } else if (rest[at] == '}') {
      rest.remove_prefix(at + 1);
      return true;
    }
    value += rest[at];
  }
  return false;
}

std::string masked(std::string message, std::string_view secret) {
  constexpr std::size_t long_secret = 8;
  if (secret.size() >= long_secret)
    message = fmt::format("{}", fmt::join(split(message, secret), "***"));
  for (const std::string_view key : {"pwd=", "password="}) {
    for (std::size_t at = 0; (at = lower_case(message).find(key, at)) != std::string::npos;) {
      at += key.size();
      std::string_view rest = std::string_view(message).substr(at);
      std::string braced;
      if (rest.starts_with(secret)) {
        rest.remove_prefix(secret.size());
      } else if (rest.starts_with('{')) {
        take_braced(rest, braced);
      }
      const std::size_t end = message.find_first_of("; \n'\"", message.size() - rest.size());
      message.replace(at, end - at, "***");
    }
  }
  return message;
}

ConnectionString ConnectionString::parse(std::string_view text) {
  ConnectionString parsed;
  for (int number = 1; !(text = trim(text)).empty(); ++number) {
    if (text.starts_with(';')) {
      text.remove_prefix(1);
      --number;
      continue;
    }
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals >= text.find(';')) refuse_entry(number, "is not key=value");
    Entry entry{.key = std::string(trim(text.substr(0, equals))), .number = number};
    text = trim(text.substr(equals + 1));
    entry.braced = text.starts_with('{');
    if (entry.braced && !take_braced(text, entry.value)) refuse_entry(number, "has an open brace");
    const std::string_view bare = text.substr(0, text.find(';'));
    text.remove_prefix(bare.size());
    if (entry.braced && !trim(bare).empty()) refuse_entry(number, "goes on after its brace");
    if (!entry.braced) entry.value = trim(bare);
    if (parsed.has(entry.key)) refuse_entry(number, "repeats an earlier key");
    parsed.entries_.push_back(std::move(entry));
  }
  return parsed;
}

std::string ConnectionString::get(std::string_view key) const {
  const auto found = std::ranges::find_if(entries_, has_key(key));
  return found == entries_.end() ? "" : found->value;
}

bool ConnectionString::has(std::string_view key) const {
  return std::ranges::any_of(entries_, has_key(key));
}

void ConnectionString::set(std::string_view key, std::string_view value) {
  erase(key);
  // Some drivers heed only what follows their own name.
  const auto place = equal_ignoring_case(key, "Driver") ? entries_.begin() : entries_.end();
  entries_.insert(place, {std::string(key), std::string(value)});
}

void ConnectionString::set_default(std::string_view key, std::string_view value) {
  if (!has(key)) set(key, value);
}

void ConnectionString::erase(std::string_view key) { std::erase_if(entries_, has_key(key)); }

std::vector<std::string> ConnectionString::secrets() const {
  std::vector<std::string> values;
  for (const Entry& entry : entries_) {
    if (!entry.value.empty() && names_a_secret(entry.key + "=")) values.push_back(entry.value);
  }
  return values;
}

void ConnectionString::refuse_stray_secrets() const {
  for (const auto& [key, value, braced, number] : entries_) {
    if (names_a_secret(key + "=")) continue;
    if (mentions_any(key, {"uid", "user"})) refuse_stray_secret(value, "user");
    if (mentions_any(key, {"database"})) refuse_stray_secret(value, "database");
    if (mentions_any(key, {"server", "host", "system"})) refuse_stray_secret(value, "host");
    // A list of options, or Oracle's descriptor, may have a password of its own.
    if (!braced && !value.starts_with('(')) refuse_stray_secret(value, "value of another key");
  }
}

std::string ConnectionString::text(Escaping escaping) const {
  std::string text;
  for (const Entry& entry : entries_)
    text += fmt::format("{}={};", entry.key, escaped(entry, escaping));
  return text;
}

}  // namespace rowcall::db::odbc
