#include "engine/settings/secrets.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "config/variables.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "db/url_secrets.hpp"

namespace rowcall::engine {
namespace {

using Tree = nlohmann::ordered_json;
using db::mentions_any;

struct SecretValue {
  Tree* value = nullptr;
  std::string key;
  /// Dotted, from the entry down.
  std::string path;
  /// The same without the numbers of list items, which change when steps are moved.
  std::string role;
  /// The outermost group around it that has an address, if any. What an inner group's secret
  /// buys, such as an OAuth2 token, is sent there.
  const Tree* addressed = nullptr;
};

bool is_address(std::string_view key) {
  return key.ends_with("url") || key.ends_with("urls") || key == "brokers" || key == "servers";
}

void find_secrets(SecretValue at, const Setting& setting, std::vector<SecretValue>& found) {
  Tree& value = *at.value;
  if (!value.is_structured()) {
    const auto whole = std::ranges::find(setting.fields, setting.shorthand, &Setting::name);
    const Setting& leaf = whole != setting.fields.end() ? *whole
                          : setting.each != nullptr     ? setting.each()
                                                        : setting;
    if (leaf.kind == Setting::Kind::secret && !value.is_null()) found.push_back(std::move(at));
    return;
  }
  for (const auto& item : value.items()) {
    if (at.addressed == nullptr && setting.kind == Setting::Kind::group && is_address(item.key()))
      at.addressed = &value;
  }
  for (const auto& item : value.items()) {
    const auto field = std::ranges::find(setting.fields, item.key(), &Setting::name);
    if (field == setting.fields.end() && setting.each == nullptr) continue;
    const bool is_field = field != setting.fields.end();
    find_secrets({&item.value(),
                  is_field           ? item.key()
                  : value.is_array() ? at.key
                                     : "",
                  at.path + '.' + item.key(),
                  value.is_array() ? at.role : at.role + '.' + item.key(), at.addressed},
                 is_field ? *field : setting.each(), found);
  }
}

std::vector<SecretValue> secrets_in(Tree& entry, const Setting& setting) {
  std::vector<SecretValue> found;
  find_secrets({.value = &entry}, setting, found);
  return found;
}

std::string secret_text(const Tree& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// Where a key that may hold a secret ends, with its `=`.
std::size_t after_secret_key(std::string_view text) {
  for (std::size_t at = text.find('='); at != text.npos; at = text.find('=', at + 1)) {
    const std::size_t start = text.find_last_of(";&?:", at) + 1;
    if (mentions_any(text.substr(start, at - start),
                     {"pass", "pwd", "secret", "token", "key", "%"}))
      return at + 1;
  }
  return text.npos;
}

/// Shows what is surely no secret. A webhook's whole path may be one.
std::string masked_url(std::string_view url) {
  std::string mask(secret_mask);
  // After an earlier slash they are no scheme's, and may be in Oracle's `user/password@`.
  const std::size_t slashes = url.find("://") < url.find('/') ? url.find("://") : url.npos;
  const std::size_t at = url.rfind('@');
  if (lower_case(url).starts_with("http")) {
    if (slashes == url.npos || at != url.npos) return mask;
    const std::size_t path = url.find_first_of("/?#", slashes + 3);
    return path >= url.size() - 1 ? std::string(url) : std::string(url.substr(0, path + 1)) + mask;
  }
  const std::size_t key = after_secret_key(url);
  std::size_t login = url.npos;
  if (at != url.npos) {
    const bool names_user = url.starts_with("postgres") || url.starts_with("m");
    login = slashes < at ? (names_user ? url.find(':', slashes + 3) : slashes + 2) : url.find('/');
    login = login < at ? login + 1 : url.npos;
  }
  const std::size_t start = std::min(key, login);
  if (start == url.npos) return std::string(url);
  return std::string(url.substr(0, start)) + mask +
         std::string(key == url.npos ? url.substr(at) : "");
}

std::string masked_value(const SecretValue& secret) {
  const bool is_url = is_address(secret.key) || secret.role == ".state";
  return is_url ? masked_url(secret_text(*secret.value)) : std::string(secret_mask);
}

/// Whether all that the mask would hide is one `${NAME}`.
bool hides_one_variable(const SecretValue& secret) {
  const std::string text = secret_text(*secret.value);
  const std::string masked = masked_value(secret);
  std::string_view typed = text;
  if (const std::size_t at = masked.find(secret_mask); at != masked.npos)
    typed = typed.substr(at, text.size() + secret_mask.size() - masked.size());
  return typed.starts_with("${") && typed.find('}') == typed.size() - 1;
}

/// All that decides who gets a secret, and who can listen in.
void add_destination(const Tree& group, const std::string& path, nlohmann::json& destination) {
  for (const auto& item : group.items()) {
    const std::string& key = item.key();
    const bool counts = is_address(key) || mentions_any(key, {"tls", "ca_file", "verify", "driver",
                                                              "mechanism", "proxy"});
    if (counts) {
      destination[path + key] = item.value();
    } else if (item.value().is_object()) {
      add_destination(item.value(), path + key + '.', destination);
    }
  }
}

nlohmann::json destination_of(const SecretValue& secret) {
  nlohmann::json destination;
  if (secret.addressed != nullptr) add_destination(*secret.addressed, "", destination);
  return destination;
}

/// As the API shows them, so that they compare with what it is sent.
nlohmann::json comparable(const nlohmann::json& json) {
  if (!json.is_structured()) return json.is_string() ? json : nlohmann::json(json.dump());
  if (json.is_array() && json.size() == 1) return comparable(json.front());
  nlohmann::json copy = json;
  for (nlohmann::json& item : copy) item = comparable(item);
  return copy;
}

void add_variables(const Tree& typed, const std::string& path,
                   std::map<std::string, std::string>& variables) {
  if (typed.is_string()) {
    config::rename_variables(typed.get<std::string>(), [&](std::string_view name) {
      if (!name.starts_with("file:")) variables.emplace(name, path.substr(1));
      return std::string();
    });
  }
  if (!typed.is_structured()) return;
  for (const auto& item : typed.items())
    add_variables(item.value(), path + '.' + item.key(), variables);
}

}  // namespace

std::map<std::string, std::string> variables_in(const Tree& typed) {
  std::map<std::string, std::string> variables;
  add_variables(typed, "", variables);
  return variables;
}

void mask_secrets(Tree& entry, const Setting& setting, bool has_variables) {
  // Items of a list can be moved or removed, so those that would look alike are numbered.
  std::map<std::pair<std::string, std::string>, int> alike;
  for (const SecretValue& secret : secrets_in(entry, setting)) {
    if (has_variables && hides_one_variable(secret)) continue;
    std::string masked = masked_value(secret);
    const int number = ++alike[{secret.role, masked}];
    if (const std::size_t at = masked.find(secret_mask); at != std::string::npos && number > 1)
      masked.insert(at + secret_mask.size(), fmt::format("#{}", number));
    *secret.value = std::move(masked);
  }
}

void restore_secrets(Tree& entry, Tree saved, const Setting& setting, const std::string& path) {
  Tree shown = saved;
  mask_secrets(shown, setting, false);
  const std::vector<SecretValue> originals = secrets_in(saved, setting);
  const std::vector<SecretValue> masks = secrets_in(shown, setting);

  std::vector<std::pair<SecretValue, std::size_t>> restored;
  for (const SecretValue& secret : secrets_in(entry, setting)) {
    if (secret_text(*secret.value).find(secret_mask) == std::string::npos) continue;
    const auto mask = std::ranges::find_if(masks, [&](const SecretValue& one) {
      return one.role == secret.role && *one.value == *secret.value;
    });
    const std::size_t original = mask - masks.begin();
    const nlohmann::json now = comparable(destination_of(secret));
    if (mask == masks.end() || (now != comparable(destination_of(*mask)) &&
                                now != comparable(destination_of(originals[original])))) {
      throw UsageError(fmt::format(
          "{}{}: Enter this again. A saved secret is kept only while the address and its TLS "
          "settings stay the same.",
          path, secret.path));
    }
    restored.emplace_back(secret, original);
  }
  for (const auto& [secret, original] : restored) *secret.value = *originals[original].value;
}

void secrets_to_variables(Tree& typed, const Setting& setting) {
  std::map<std::string, std::string> variables = variables_in(typed);
  for (const SecretValue& secret : secrets_in(typed, setting)) {
    const std::string text = secret_text(*secret.value);
    if (hides_one_variable(secret) || masked_value(secret) == text) continue;
    const std::string path = secret.path.substr(1);
    std::string name = config::variable_name(path.substr(path.find('.') + 1));
    while (!variables.emplace(name, path).second) name += '_';
    *secret.value = "${" + name + "}";
  }
}

}  // namespace rowcall::engine
