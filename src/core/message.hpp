#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.hpp"
#include "core/hash.hpp"

namespace rowcall {

class Page;

/// No message is larger, whatever its sink allows.
inline constexpr std::size_t max_message_bytes = std::size_t{64} << 20U;

inline constexpr std::string_view id_header = "rowcall-id";
/// Sent, with the value `true`, on the messages of a late batch.
inline constexpr std::string_view late_header = "rowcall-late";

/// A run of bytes in a Batch's arena, or nothing.
struct Extent {
  std::uint32_t begin = 1;
  std::uint32_t end = 0;

  bool present() const { return begin <= end; }
};

struct Header {
  Extent name;
  Extent value;
};

struct Message {
  /// The same on each repeat.
  Hash id;
  /// It was made from the records in [first_record, end_record): one, or a whole poll's.
  std::uint32_t first_record = 0;
  std::uint32_t end_record = 0;
  Extent body;
  Extent key;
  /// Where present, it takes the place of the sink's own topic.
  Extent topic;
  /// The user's own headers, as a range of the batch's. Sinks send what `for_each_header` gives.
  std::uint32_t first_header = 0;
  std::uint32_t end_header = 0;
  /// How many of the batch's headers, from `end_header` on, are its CloudEvents attributes.
  std::uint16_t attributes = 0;
  /// It tells that the object with its key was deleted. It has a body like any other.
  bool is_delete = false;
};

/// Whether messages are CloudEvents, and in which of that standard's content modes.
enum class CloudEvents : std::uint8_t { none, structured, binary };

/// The messages made from one page. It does not change once a sink has been given it.
struct Batch {
  std::string source;
  /// Its rows were not waited for, and come out of order.
  bool late = false;
  /// Such as `application/json`.
  std::string content_type;
  /// The SOAP action, for the formats that have one.
  std::string action;
  CloudEvents cloud_events = CloudEvents::none;
  /// The format is not text, so no body can be shown or written as a line.
  bool binary = false;
  /// The bodies are a column's bytes, which nobody has checked against the content type.
  bool verbatim = false;
  /// What the flow made, which messages name by number. Set whenever there are messages.
  std::shared_ptr<const Page> records;

  Bytes arena;
  std::vector<Message> messages;
  std::vector<Header> headers;

  std::string_view text(Extent extent) const {
    return extent.present() ? arena.view(extent.begin, extent.end) : std::string_view();
  }
  std::span<const Header> headers_of(const Message& message) const {
    return std::span(headers).subspan(message.first_header,
                                      message.end_header - message.first_header);
  }

  /// What was appended to the arena since it had `begin` bytes.
  Extent since(std::size_t begin) const {
    return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(arena.size())};
  }
  Extent store(std::string_view text) {
    arena.append(text);
    return since(arena.size() - text.size());
  }

  /// The memory in use, less `records`.
  std::size_t bytes() const {
    return arena.size() + messages.size() * sizeof(Message) + headers.size() * sizeof(Header);
  }
};

enum class Protocol : std::uint8_t { kafka, http, nats, amqp };

/// The views last only for the call.
using HeaderVisitor = std::function<void(std::string_view name, std::string_view value)>;

/// Gives every header that `message` travels with: its id, the late flag, its CloudEvents
/// attributes as that protocol's binding names and encodes them, and the user's own, which may hold
/// any bytes. The content type is among them where a CloudEvents binding makes it a header of Kafka
/// or NATS; HTTP and AMQP have a place of their own for it. Pass `std::cref` of a lambda, and
/// nothing is allocated.
void for_each_header(const Batch& batch, const Message& message, Protocol protocol,
                     const HeaderVisitor& visit);

}  // namespace rowcall
