#pragma once

#include <string_view>

#include "sink/sink.hpp"

namespace rowcall::sink {

/// Throws `bad_setup` if messages such as `blank`'s are incomplete without their headers.
inline void require_bodies_suffice(const Batch& blank) {
  if (blank.cloud_events != CloudEvents::binary) return;
  throw Error(ErrorKind::bad_setup,
              "CloudEvents in binary mode have their attributes in headers, which this sink does "
              "not write. Use the structured mode.");
}

/// Throws `bad_setup` if the format of `blank` does not make lines.
inline void require_lines(const Batch& blank) {
  require_bodies_suffice(blank);
  if (!blank.binary) return;
  throw Error(ErrorKind::bad_setup,
              "The messages' format is binary, so they cannot be written as lines. A file sink "
              "with `folder:` writes each message to a file of its own.");
}

inline bool fits_on_a_line(std::string_view body) {
  return body.find('\n') == std::string_view::npos;
}

/// The body of the outcome's message, if it can stand on one line. If not, it is rejected.
inline std::optional<std::string_view> line_of(Shipment& shipment, Outcome& outcome) {
  const Batch& batch = *shipment.batch;
  const std::string_view body = batch.text(batch.messages[outcome.message].body);
  if (fits_on_a_line(body)) return body;
  shipment.reject(outcome,
                  "The message holds a line feed, so it cannot be written as one line. A file "
                  "sink with `folder:` writes each message to a file of its own.");
  return std::nullopt;
}

}  // namespace rowcall::sink
