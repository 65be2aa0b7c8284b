#pragma once

#include <span>
#include <string>

#include "http/url_pattern.hpp"
#include "sink/http/webhook_signer.hpp"
#include "sink/sink.hpp"

namespace rowcall::sink {

/// Turns messages into requests, as an HTTP sink's settings say. Safe for several threads.
class RequestMaker {
 public:
  /// Throws UsageError.
  explicit RequestMaker(const Settings& http);

  const std::string& origin() const { return url_.origin(); }
  /// The most messages in one request.
  std::size_t most_messages() const { return most_messages_; }

  /// Throws `bad_setup` if messages of this kind cannot be sent.
  void require_fit(const Batch& batch) const;

  /// How many of the first `waiting` messages can share a request: at least one.
  std::size_t take(const Batch& batch, std::span<Outcome* const> waiting) const;

  /// A request, signed now, for messages that can share one. Throws `bad_data` if one of them
  /// cannot be sent.
  http::Request make(const Batch& batch, std::span<Outcome* const> messages) const;

 private:
  enum class Packing : std::uint8_t { alone, json_array, json_lines };

  /// What stands for a name in the URL.
  Value url_part(const Batch& batch, const Message& message, std::size_t place) const;
  bool have_one_address(const Batch& batch, const Message& left, const Message& right) const;
  std::string body_of(const Batch& batch, std::span<Outcome* const> messages) const;
  std::string content_type_of(const Batch& batch) const;

  http::UrlPattern url_;
  std::string method_;
  WebhookSigner signer_;
  Packing packing_ = Packing::alone;
  std::size_t most_messages_ = 1;
  std::size_t most_bytes_ = SIZE_MAX;
};

}  // namespace rowcall::sink
