#include "api/contract.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "auth/refusal.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"

namespace rowcall::api {
namespace {

constexpr int most_levels = 32;
constexpr int most_json_values = 10'000;

const Json& document() {
  static const Json parsed = Json::parse(openapi_text());
  return parsed;
}

const Json& referenced(const std::string& reference) {
  return document().at(Json::json_pointer(reference.substr(1)));
}

Json parse_body(const std::string& body) {
  int values = 0;
  const auto within_limits = [&](int depth, Json::parse_event_t event, const Json& /*value*/) {
    using enum Json::parse_event_t;
    if (event == key || event == object_end || event == array_end) return true;
    if (depth < most_levels && ++values <= most_json_values) return true;
    throw UsageError(fmt::format("A request may hold at most {} values, in {} levels.",
                                 grouped(most_json_values), most_levels));
  };
  // The parser's own message would quote the body, which may hold a password.
  Json parsed = Json::parse(body, within_limits, false);
  if (parsed.is_discarded()) throw UsageError("The request's body is not valid JSON.");
  return parsed;
}

bool has_type(const Json& value, const std::string& type) {
  if (type != "integer") return value.type_name() == type;
  return value.is_number_integer() &&
         (!value.is_number_unsigned() || value.get<std::uint64_t>() <= INT64_MAX);
}

void check_value(const Json& value, const Json& declared, const std::string& what);

void check_members(const Json& object, const Json& schema, const std::string& what) {
  for (const std::string name : schema.value("required", Json::array())) {
    if (!object.contains(name)) throw UsageError(fmt::format("{} needs '{}'.", what, name));
  }
  const Json properties = schema.value("properties", Json::object());
  const Json others = schema.value("additionalProperties", Json::object());
  for (const auto& [name, member] : object.items()) {
    const std::string shown(cut(name, 100));
    if (!properties.contains(name) && others.is_boolean()) {
      std::vector<std::string> known;
      for (const auto& property : properties.items()) known.push_back(property.key());
      throw UsageError(fmt::format("{} takes no '{}'.{}", what, shown, suggestion(shown, known)));
    }
    check_value(member, properties.value(name, others), '\'' + shown + '\'');
  }
}

/// Knows the keywords that the document uses for requests.
void check_value(const Json& value, const Json& declared, const std::string& what) {
  const Json& schema = declared.contains("$ref") ? referenced(declared.at("$ref")) : declared;
  const auto refuse = [&](std::string_view rule, const char* keyword) {
    throw UsageError(fmt::format("{} must be {} {}.", what, rule, schema.at(keyword).dump()));
  };
  if (schema.contains("type") && !has_type(value, schema.at("type"))) refuse("of type", "type");
  if (schema.contains("enum") && std::ranges::count(schema.at("enum"), value) == 0)
    refuse("one of", "enum");
  if (schema.contains("minimum") && value < schema.at("minimum")) refuse("at least", "minimum");
  if (schema.contains("maximum") && value > schema.at("maximum")) refuse("at most", "maximum");
  if (value.is_object()) check_members(value, schema, what);
  if (!schema.contains("items")) return;
  for (const Json& item : value) check_value(item, schema.at("items"), "Each of " + what);
}

Json checked_query(const Request& request, const Json& operation) {
  Json schema{{"properties", Json::object()}, {"additionalProperties", false}};
  Json query = Json::object();
  for (const auto& [name, text] : request.query) {
    if (!is_utf8(name) || !is_utf8(text)) throw UsageError("The query is not UTF-8.");
    query[name] = text;
  }
  for (const Json& parameter : operation.value("parameters", Json::array())) {
    if (parameter.value("in", "") != "query") continue;
    const std::string name = parameter.at("name");
    schema["properties"][name] = parameter.at("schema");
    if (parameter.value("required", false)) schema["required"].push_back(name);
    if (!query.contains(name) || parameter.at("schema").value("type", "") != "integer") continue;
    if (const auto number = parse_number<std::int64_t>(request.query.at(name)))
      query[name] = *number;
  }
  check_members(query, schema, "The query");
  return query;
}

}  // namespace

std::string_view openapi_text() {
  return
#include "api/openapi.inc"
      ;
}

Json checked_input(const Request& request, std::string_view pattern, const std::string& body) {
  const Json& operation = document().at("paths").at(pattern).at(lower_case(request.method));
  Json input = checked_query(request, operation);
  // A form on another site cannot send this type.
  const std::string type = lower_case(request.header("content-type"));
  if (!body.empty() && trim(split(type, ";").front()) != "application/json") {
    throw auth::Refusal(auth::Refusal::not_json, "Send the header Content-Type: application/json.");
  }
  const Json given = body.empty() ? Json::object() : parse_body(body);
  const Json::json_pointer schema("/requestBody/content/application~1json/schema");
  check_value(given,
              operation.value(schema, Json{{"type", "object"}, {"additionalProperties", false}}),
              "The request");
  input.update(given);
  return input;
}

}  // namespace rowcall::api
