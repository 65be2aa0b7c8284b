#include "core/message.hpp"

#include <fmt/format.h>

#include <array>

namespace rowcall {
namespace {

/// How a protocol carries CloudEvents.
struct EventBinding {
  std::string_view prefix;
  bool percent_encodes = false;
  /// The header for the content type in structured mode and in binary mode, if it is one.
  std::string_view structured_type;
  std::string_view binary_type;
};

/// In the order of Protocol.
constexpr std::array<EventBinding, 4> event_bindings{{
    {"ce_", false, "content-type", "content-type"},
    {"ce-", true},
    {"ce-", true, "Content-Type", "ce-datacontenttype"},
    {"ce-", false},  // RabbitMQ's own binding: the one for AMQP is for version 1.0.
}};

void visit_attribute(const EventBinding& binding, std::string_view name, std::string_view value,
                     const HeaderVisitor& visit) {
  fmt::memory_buffer text;
  text.append(binding.prefix);
  text.append(name);
  const std::size_t name_size = text.size();
  if (binding.percent_encodes) {
    for (const char character : value) {
      const auto byte = static_cast<unsigned char>(character);
      if (byte > ' ' && byte <= '~' && byte != '"' && byte != '%') {
        text.push_back(character);
      } else {
        fmt::format_to(fmt::appender(text), "%{:02X}", byte);
      }
    }
    value = {text.data() + name_size, text.size() - name_size};
  }
  visit({text.data(), name_size}, value);
}

}  // namespace

void for_each_header(const Batch& batch, const Message& message, Protocol protocol,
                     const HeaderVisitor& visit) {
  std::array<char, 2 * sizeof(Hash)> id{};
  message.id.write_hex(id.data());
  visit(id_header, {id.data(), id.size()});
  if (batch.late) visit(late_header, "true");

  if (batch.cloud_events != CloudEvents::none) {
    const EventBinding& binding = event_bindings.at(static_cast<std::size_t>(protocol));
    const std::string_view type_header =
        batch.cloud_events == CloudEvents::binary ? binding.binary_type : binding.structured_type;
    if (!type_header.empty()) visit(type_header, batch.content_type);
    for (const Header& attribute :
         std::span(batch.headers).subspan(message.end_header, message.attributes)) {
      visit_attribute(binding, batch.text(attribute.name), batch.text(attribute.value), visit);
    }
  }
  for (const Header& header : batch.headers_of(message)) {
    if (header.value.present()) visit(batch.text(header.name), batch.text(header.value));
  }
}

}  // namespace rowcall
