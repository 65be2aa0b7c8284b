#include <nlohmann/json.hpp>

#include <map>

#include "config/reference.hpp"

namespace rowcall::config {
namespace {

class SchemaWriter {
 public:
  std::string write(const Setting& root) {
    Json schema{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                {"title", "rowcall configuration"}};
    schema.update(described(root));
    schema["$defs"] = definitions_;
    return schema.dump(2) + '\n';
  }

 private:
  using Json = nlohmann::ordered_json;
  using Kind = Setting::Kind;

  static Json any_of(Json forms) { return {{"anyOf", std::move(forms)}}; }
  static Json matching(std::string_view pattern) {
    return {{"type", "string"}, {"pattern", pattern}};
  }
  static Json variable() { return matching(R"(\$\{.+\})"); }
  /// The reader takes 007 and `true` as text, but an editor does not.
  static Json any_text() { return {{"type", {"string", "number", "boolean"}}}; }

  static Json whole_number(const Setting& setting) {
    Json schema{{"type", "integer"}, {"minimum", setting.least}};
    if (setting.most != Setting().most) schema["maximum"] = setting.most;
    return schema;
  }

  static Json words(const Setting& setting) {
    Json values = setting.choices;
    for (const std::string& choice : setting.choices) {
      if (Json::accept(choice)) values.push_back(Json::parse(choice));
    }
    return {{"enum", values}};
  }

  static Json or_empty(const char* type) { return {{"type", Json::array({type, "null"})}}; }

  Json described(const Setting& setting) {
    Json schema = Json::object();
    if (!setting.help.empty()) schema["description"] = setting.help;
    if (!setting.fallback.empty()) {
      const bool is_literal = setting.kind == Kind::integer || setting.kind == Kind::boolean;
      schema["default"] = is_literal && Json::accept(setting.fallback)
                              ? Json::parse(setting.fallback)
                              : Json(setting.fallback);
    }
    schema.update(shape(setting));
    return schema;
  }

  Json shape(const Setting& setting) {
    switch (setting.kind) {
      case Kind::text:
      case Kind::secret:
      case Kind::code:
      case Kind::path:
        return any_text();
      case Kind::integer:
        return any_of({whole_number(setting), matching(R"(^\s*-?[0-9]+\s*$)"), variable()});
      case Kind::boolean:
        return any_of({Json{{"type", "boolean"}},
                       matching("^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn][Oo]|[Oo][Nn]|[Oo]ff|"
                                "OFF)$"),
                       variable()});
      case Kind::duration:
        return any_of(
            {matching("^(forever|0|([0-9.]+ *[a-z]+ *)+)$"), Json{{"const", 0}}, variable()});
      case Kind::size:
        return any_of({whole_number(setting), matching("^[0-9.]+ *[A-Za-z]*$"), variable()});
      case Kind::choice:
        return any_of({words(setting), variable()});
      case Kind::names:
        return any_of({any_text(), Json{{"type", "array"}, {"items", any_text()}}});
      case Kind::group:
        if (!setting.shorthand.empty()) return any_of({keys(setting), any_text()});
        return setting.choices.empty() ? keys(setting)
                                       : any_of({keys(setting), words(setting), variable()});
      case Kind::map:
      case Kind::list: {
        const bool is_map = setting.kind == Kind::map;
        Json schema = or_empty(is_map ? "object" : "array");
        schema[is_map ? "additionalProperties" : "items"] = each_of(setting);
        return schema;
      }
      case Kind::tree:
        break;
    }
    return Json::object();
  }

  Json keys(const Setting& group) {
    Json schema = or_empty("object");
    schema["additionalProperties"] = false;
    for (const Setting& field : group.fields) {
      schema["properties"][field.name] = described(field);
      if (field.required) schema["required"].push_back(field.name);
    }
    for (const std::string& name : group.one_of) {
      schema["oneOf"].push_back({{"required", Json::array({name})}});
    }
    if (schema.contains("required") || schema.contains("oneOf") || !group.choices.empty()) {
      schema["type"] = "object";
    }
    return schema;
  }

  Json each_of(const Setting& holder) {
    if (holder.each == nullptr) return any_text();
    const Setting& each = holder.each();
    const auto [named, fresh] =
        names_.emplace(&each, holder.name + '-' + std::to_string(names_.size() + 1));
    if (fresh) {
      Json definition = described(each);
      definitions_[named->second] = std::move(definition);
    }
    return {{"$ref", "#/$defs/" + named->second}};
  }

  std::map<const Setting*, std::string> names_;
  Json definitions_ = Json::object();
};

}  // namespace

std::string json_schema(const Setting& root) { return SchemaWriter().write(root); }

}  // namespace rowcall::config
