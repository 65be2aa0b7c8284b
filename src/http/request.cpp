#include "http/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/json_view.hpp"
#include "core/text.hpp"

namespace rowcall::http {

std::string Response::member(const std::string& name) const {
  const std::optional<Datum> found = is_json(body) ? json_member(body, {&name, 1}) : std::nullopt;
  return found ? found->text : "";
}

std::optional<std::string> header_problem(const Header& header) {
  constexpr std::string_view name_characters =
      "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
  constexpr std::array<std::string_view, 6> framing{"connection", "content-length",    "expect",
                                                    "host",       "transfer-encoding", "upgrade"};

  const std::string name = lower_case(header.name);
  if (name.empty() || name.find_first_not_of(name_characters) != std::string::npos)
    return "An HTTP header's name must be made of ASCII letters, digits and marks such as '-'.";
  if (std::ranges::count(framing, name) > 0)
    return fmt::format("The header {} belongs to HTTP itself, and cannot be set.", header.name);
  const auto is_control = [](unsigned char byte) {
    return (byte < 0x20U && byte != '\t') || byte == 0x7FU;
  };
  if (std::ranges::any_of(header.value, is_control)) {
    return fmt::format("The value of the header {} holds a line break or a control character.",
                       header.name);
  }
  return std::nullopt;
}

}  // namespace rowcall::http
