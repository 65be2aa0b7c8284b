#include "db/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/confidential.hpp"
#include "core/json_view.hpp"
#include "core/text.hpp"
#include "db/json_list.hpp"

namespace rowcall::db {
namespace {

/// Takes a name in double quotes off the front of `rest`.
std::optional<std::string> take_quoted_name(std::string_view& rest) {
  std::string name;
  while (rest.starts_with('"')) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    name += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (rest.starts_with('"')) name += '"';
  }
  return name;
}

std::optional<std::string> take_bare_name(std::string_view& rest) {
  const std::string_view name = rest.substr(0, rest.find_first_of(". \t\r\n\""));
  rest.remove_prefix(name.size());
  return lower_case(name);
}

}  // namespace

std::string subject(std::string_view database_name) {
  return database_name.empty() ? "The database" : fmt::format("Database '{}'", database_name);
}

std::string sentence(std::string_view text) {
  std::string joined;
  for (std::string_view line : split(text, "\n")) {
    line = trim(line);
    if (line.empty()) continue;
    if (!joined.empty()) joined += ' ';
    joined += line;
    if (std::string_view(".?!").find(line.back()) == std::string_view::npos) joined += '.';
  }
  return joined;
}

Error answered(std::string_view who, const Error& said, std::string_view sqlstate) {
  // Connections, rights, transactions, syntax and names, and the server's own troubles.
  constexpr std::array<std::string_view, 18> plain_classes{"08", "0A", "25", "28", "37", "3D",
                                                           "3F", "40", "42", "53", "54", "55",
                                                           "57", "58", "70", "HY", "IM", "S0"};
  const bool is_plain = said.kind() != ErrorKind::bad_data &&
                        std::ranges::count(plain_classes, sqlstate.substr(0, 2)) > 0;
  return {said.kind(),
          fmt::format("{} answered: {}", who, is_plain ? said.what() : confidential(said.what())),
          said.code()};
}

void require_whole(const Page& page) {
  if (page.bytes() < max_whole_result) return;
  throw Error(ErrorKind::bad_data,
              fmt::format("The result of a query is larger than {}.", size_text(max_whole_result)));
}

void require_parameters(std::size_t wanted, std::size_t given, std::string_view who) {
  if (wanted == given) return;
  throw Error(ErrorKind::bad_setup,
              fmt::format("{} was given {} for a statement with {}.", who,
                          counted(static_cast<std::int64_t>(given), "value"),
                          counted(static_cast<std::int64_t>(wanted), "parameter")));
}

Page parameter_row(const Tuple& parameters) {
  Page row{Columns(parameters.size())};
  for (const Datum& parameter : parameters) row.add(parameter.view());
  return row;
}

std::vector<std::string> texts_of(const Page& page, std::size_t column) {
  std::vector<std::string> texts;
  texts.reserve(page.size());
  for (std::size_t row = 0; row < page.size(); ++row) texts.emplace_back(page.at(row, column).text);
  return texts;
}

std::vector<std::string> texts_of(Value json_array) {
  std::vector<std::string> texts;
  for (JsonWalker items(json_array.text); items.next();) texts.emplace_back(items.value().text);
  return texts;
}

Datum json_array_of(std::span<const std::string> texts) {
  const auto as_value = [](const std::string& text) { return Value{Type::text, text}; };
  Bytes json;
  if (!write_json_list(json, texts | std::views::transform(as_value)))
    throw Error(ErrorKind::bad_setup, "A name is not UTF-8.");
  return Datum::of({Type::json, json.view()});
}

std::string doubled(std::string_view text, char byte) {
  return fmt::format("{}", fmt::join(split(text, {&byte, 1}), std::string(2, byte)));
}

std::string double_quoted(std::string_view name) { return '"' + doubled(name, '"') + '"'; }

std::string subquery(std::string_view select) { return fmt::format("({}\n)", select); }

std::vector<std::string> name_parts(std::string_view name) {
  std::vector<std::string> parts;
  for (std::string_view rest = trim(name);; rest = trim(rest.substr(1))) {
    auto part = rest.starts_with('"') ? take_quoted_name(rest) : take_bare_name(rest);
    if (!part || part->empty()) return {};
    parts.push_back(std::move(*part));
    rest = trim(rest);
    if (rest.empty()) return parts;
    if (!rest.starts_with('.')) return {};
  }
}

}  // namespace rowcall::db
