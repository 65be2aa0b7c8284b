#include "sink/rabbitmq/exchange_link.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/time.h>

#include <array>

#include "core/text.hpp"
#include "sink/rabbitmq/connection.hpp"

// The library's sends block, and it reads nothing meanwhile, so it would never hear that the broker
// has stopped reading. Hence messages go frame by frame, and only while the socket has room.

namespace rowcall::sink::rabbitmq {
namespace {

/// What a socket that polls as writable takes at once.
constexpr std::ptrdiff_t room_bytes = 16 << 10;
/// More than a header frame takes beside its table.
constexpr std::size_t properties_bytes = 512;

class ExchangeLink final : public broker::Link {
 public:
  ExchangeLink(const broker::Options& options, const broker::Server& server, std::string exchange,
               Duration heartbeat)
      : connection_(options, server, heartbeat),
        exchange_(std::move(exchange)),
        frame_bytes_(amqp_get_frame_max(connection_.get())) {
    watch(amqp_get_sockfd(connection_.get()));
  }

  ~ExchangeLink() override {
    if (hindrance_ || !unsent_.empty() || !polls(POLLOUT)) return;
    cork(false);
    connection_.limit_replies(std::chrono::milliseconds(200));
    amqp_connection_close(connection_.get(), AMQP_REPLY_SUCCESS);
  }

  std::string check(const std::optional<std::string>& destination,
                    const Deadline& deadline) override {
    auto* const state = connection_.get();
    connection_.limit_replies(deadline.remaining());
    const std::string reached = "Logged in to " + connection_.label();
    if (!exchange_.empty()) {
      amqp_exchange_declare(state, channel, bytes_of(exchange_), amqp_empty_bytes, /*passive=*/1, 0,
                            0, 0, amqp_empty_table);
    } else if (destination) {
      amqp_queue_declare(state, channel, bytes_of(*destination), /*passive=*/1, 0, 0, 0,
                         amqp_empty_table);
    } else {
      return reached + ". Each message names its own queue.";
    }
    try {
      connection_.require(amqp_get_rpc_reply(state));
    } catch (const Error& error) {
      if (error.code() != "403" && error.code() != "405") throw;
      return reached + ", which does not let this user look. Only a message can test the rest.";
    }
    if (exchange_.empty()) return fmt::format("{}, which has the queue {}.", reached, *destination);
    return fmt::format("{}, which has the exchange {}. Only a message can test its bindings.",
                       reached, exchange_);
  }

  std::size_t measure(const broker::Outgoing& outgoing) const override {
    if (outgoing.destination.size() > longest_name)
      throw Error(ErrorKind::bad_data, "The message's routing key is longer than 255 bytes.");
    if (exchange_.empty() && outgoing.destination.starts_with("amq.rabbitmq.reply-to")) {
      throw Error(ErrorKind::bad_data,
                  "The message's routing key names a client's reply address, not a queue.");
    }
    std::size_t bytes = properties_bytes;
    const auto count = [&](std::string_view name, std::string_view value) {
      if (name == "CC" || name == "BCC" || name.size() > longest_name) {
        throw Error(ErrorKind::bad_setup,
                    fmt::format("RabbitMQ takes no text in a header named {}.", name));
      }
      bytes += 1 + name.size() + 5 + value.size();
    };
    for_each_header(outgoing.batch, outgoing.message, Protocol::amqp, std::cref(count));
    if (bytes > frame_bytes_) {
      throw Error(ErrorKind::bad_data,
                  fmt::format("The message's headers are too large for RabbitMQ's frame of {}.",
                              size_text(frame_bytes_)));
    }
    return outgoing.batch.text(outgoing.message.body).size();
  }

  bool has_room() override {
    send_body();
    return unsent_.empty() && is_writable();
  }

  void publish(const broker::Outgoing& outgoing, std::uint64_t /*number*/) override {
    cork(true);
    amqp_basic_publish_t method{.exchange = bytes_of(exchange_),
                                .routing_key = bytes_of(outgoing.destination),
                                .mandatory = 1};
    connection_.require(
        amqp_send_method(connection_.get(), channel, AMQP_BASIC_PUBLISH_METHOD, &method));

    std::array<char, 2 * sizeof(Hash)> id{};
    outgoing.message.id.write_hex(id.data());
    amqp_basic_properties_t properties{
        ._flags = AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_HEADERS_FLAG |
                  AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_MESSAGE_ID_FLAG,
        .content_type = bytes_of(outgoing.batch.content_type),
        .headers = table_of(outgoing),
        .delivery_mode = AMQP_DELIVERY_PERSISTENT,
        .message_id = {id.size(), id.data()}};
    unsent_ = outgoing.batch.text(outgoing.message.body);
    send({AMQP_FRAME_HEADER,
          channel,
          {.properties = {AMQP_BASIC_CLASS, unsent_.size(), &properties}}},
         properties_bytes + table_text_.size());
    send_body();
  }

  bool flush() override {
    send_body();
    cork(false);
    return std::exchange(was_full_, false);
  }

  void receive(broker::Flights& flights) override {
    const timeval instant{0, 1};
    for (amqp_frame_t frame{};; amqp_maybe_release_buffers(connection_.get())) {
      const int status = amqp_simple_wait_frame_noblock(connection_.get(), &frame, &instant);
      if (status == AMQP_STATUS_TIMEOUT) return;
      connection_.require(status);
      if (frame.frame_type == AMQP_FRAME_METHOD) hear(frame.payload.method, flights);
      // Only a returned message has a header. It comes before its ack, and without its number.
      if (frame.frame_type == AMQP_FRAME_HEADER) {
        const auto* returned =
            static_cast<amqp_basic_properties_t*>(frame.payload.properties.decoded);
        if ((returned->_flags & AMQP_BASIC_MESSAGE_ID_FLAG) == 0) throw unroutable();
        flights.refuse_id(text_of(returned->message_id), unroutable());
      }
    }
  }

  std::optional<Error> hindrance() const override { return hindrance_; }

 private:
  void hear(const amqp_method_t& method, broker::Flights& flights) {
    const auto each_of = [&](const auto* confirm, const auto& answer) {
      const std::uint64_t last = std::min(confirm->delivery_tag, flights.end());
      for (auto number = confirm->multiple != 0 ? flights.first() : last; number <= last; ++number)
        answer(number);
    };
    switch (method.id) {
      case AMQP_BASIC_ACK_METHOD:
        return each_of(static_cast<amqp_basic_ack_t*>(method.decoded),
                       [&](std::uint64_t number) { flights.accept(number); });
      case AMQP_BASIC_NACK_METHOD: {
        const Error nack(ErrorKind::transient,
                         connection_.label() + " did not take a message: a queue is full or down.",
                         "nack");
        return each_of(static_cast<amqp_basic_nack_t*>(method.decoded),
                       [&](std::uint64_t number) { flights.refuse(number, nack); });
      }
      case AMQP_CONNECTION_BLOCKED_METHOD:
        hindrance_.emplace(
            ErrorKind::transient,
            fmt::format("{} has blocked its publishers: {}.", connection_.label(),
                        text_of(static_cast<amqp_connection_blocked_t*>(method.decoded)->reason)));
        return;
      case AMQP_CONNECTION_UNBLOCKED_METHOD:
        return hindrance_.reset();
      case AMQP_CHANNEL_CLOSE_METHOD:
      case AMQP_CONNECTION_CLOSE_METHOD:
        throw connection_.closure(method);
      default:
        return;
    }
  }

  Error unroutable() const {
    return {ErrorKind::bad_setup,
            exchange_.empty()
                ? connection_.label() + " has no queue that is named as the message's routing key."
                : fmt::format("{} has no queue bound to the exchange {} for the message.",
                              connection_.label(), exchange_),
            "312"};
  }

  amqp_table_t table_of(const broker::Outgoing& outgoing) {
    table_.clear();
    table_text_.truncate(0);
    table_text_.room(frame_bytes_);  // So that it does not move.
    const auto keep = [&](std::string_view text) {
      table_text_.append(text);
      return bytes_of(table_text_.view().substr(table_text_.size() - text.size()));
    };
    const auto add = [&](std::string_view name, std::string_view value) {
      table_.push_back({keep(name), {AMQP_FIELD_KIND_UTF8, {.bytes = keep(value)}}});
    };
    for_each_header(outgoing.batch, outgoing.message, Protocol::amqp, std::cref(add));
    return {static_cast<int>(table_.size()), table_.data()};
  }

  void send_body() {
    const std::size_t piece_bytes = std::min<std::size_t>(room_bytes, frame_bytes_ - 8);
    while (!unsent_.empty() && is_writable()) {
      const std::string_view piece = unsent_.substr(0, piece_bytes);
      send({AMQP_FRAME_BODY, channel, {.body_fragment = bytes_of(piece)}}, piece.size());
      unsent_.remove_prefix(piece.size());
    }
  }

  void send(const amqp_frame_t& frame, std::size_t bytes) {
    connection_.require(amqp_send_frame(connection_.get(), &frame));
    room_ -= static_cast<std::ptrdiff_t>(bytes);
  }

  bool is_writable() {
    if (room_ <= 0 && polls(POLLOUT)) room_ = room_bytes;
    was_full_ |= room_ <= 0;
    return room_ > 0;
  }

  /// The library writes each frame by itself; corked, they share packets.
  void cork(bool on) {
    const int value = on ? 1 : 0;
    if (std::exchange(corked_, on) != on)
      ::setsockopt(socket(), IPPROTO_TCP, TCP_CORK, &value, sizeof value);
  }

  Connection connection_;
  std::string exchange_;
  std::size_t frame_bytes_;
  std::vector<amqp_table_entry_t> table_;
  Bytes table_text_;
  /// The rest of the last message's body.
  std::string_view unsent_;
  std::ptrdiff_t room_ = 0;
  bool was_full_ = false;
  bool corked_ = false;
  std::optional<Error> hindrance_;
};

}  // namespace

std::unique_ptr<broker::Link> connect(const broker::Options& options, const broker::Server& server,
                                      std::string exchange, Duration heartbeat) {
  return std::make_unique<ExchangeLink>(options, server, std::move(exchange), heartbeat);
}

}  // namespace rowcall::sink::rabbitmq
