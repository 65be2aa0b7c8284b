#include "generate/schemas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <future>
#include <map>

#include "core/confidential.hpp"
#include "core/text.hpp"
#include "db/outages.hpp"
#include "engine/control/rehearsal.hpp"

namespace rowcall::generate {
namespace {

using format::SchemaFormat;

/// A schema costs about ten round trips to a catalogue, and little else.
constexpr std::size_t schemas_at_once = 4;

SchemaFormat schema_format_of(const std::string& format) {
  if (format == "avro") return SchemaFormat::avro;
  const bool is_xml = format == "xml" || format.starts_with("biztalk");
  return is_xml ? SchemaFormat::xsd : SchemaFormat::json_schema;
}

std::string_view ending_of(SchemaFormat format) {
  if (format == SchemaFormat::avro) return "avsc";
  return format == SchemaFormat::xsd ? "xsd" : "schema.json";
}

std::string file_stem(std::string_view source) {
  constexpr std::size_t longest_stem = 70;
  std::string stem(source.substr(0, longest_stem));
  std::ranges::replace_if(
      stem,
      [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '-' && byte != '.'; },
      '_');
  return stem.starts_with('.') ? '_' + stem : stem;
}

struct PendingSchema {
  const engine::Plan* plan;
  std::string path;
  std::future<std::string> content;
};

}  // namespace

void add_schemas(Service& service, const engine::Setup& setup, state::Store& store,
                 const Deadline& deadline) {
  db::Outages outages;
  std::deque<PendingSchema> pending;
  const auto take_oldest = [&] {
    PendingSchema& oldest = pending.front();
    try {
      std::string content = oldest.content.get();
      service.files.push_back({std::move(oldest.path), std::move(content)});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::transient) outages.note(*oldest.plan->database, error);
      service.omissions.push_back(fmt::format("There is no schema for '{}'. {}",
                                              oldest.plan->name(), concealed(error.what())));
    }
    pending.pop_front();
  };

  std::map<std::string, int> uses;
  for (const auto& plan : setup.plans()) {
    const Settings& message = plan->settings["message"];
    if (message.has("column")) continue;
    if (pending.size() == schemas_at_once) take_oldest();
    const SchemaFormat kind = schema_format_of(message["format"].text);
    std::string stem = file_stem(plan->name());
    if (const int use = ++uses[lower_case(stem)]; use > 1) stem += fmt::format("~{}", use);
    const auto fetch = [&, kind, name = plan->name(),
                        outage = outages.of(*plan->database, deadline)] {
      if (outage) throw Error(*outage);
      return engine::Rehearsal(store).schema(*setup.spare_plan(name), kind, deadline);
    };
    pending.push_back({plan.get(), fmt::format("schemas/{}.{}", stem, ending_of(kind)),
                       std::async(std::launch::async, fetch)});
  }
  while (!pending.empty()) take_oldest();
}

}  // namespace rowcall::generate
