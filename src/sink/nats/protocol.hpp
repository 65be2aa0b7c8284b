#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

// NATS is a protocol of lines, and the library checks next to nothing that goes into them.

namespace rowcall::sink::nats {

inline constexpr std::string_view deduplication_header = "Nats-Msg-Id";

inline constexpr std::string_view subject_rule =
    "A subject has up to 1,000 bytes of words with dots between them. It holds no space, control "
    "character or wildcard, and does not start with $ or _INBOX, which are the server's own.";

bool is_subject(std::string_view subject);

/// Throws `bad_setup` for a name, and `bad_data` for a value, that would not arrive as it is.
void check_header(std::string_view name, std::string_view value);

/// The message's number in its stream, if `reply` acknowledges it as stored, now or before.
std::optional<std::int64_t> stored_at(std::string_view reply);

/// The text of what `path` leads to in `reply`, or nothing.
std::string field_of(std::string_view reply, const std::vector<std::string>& path);

/// What `reply` holds against a request, if it is one of JetStream's errors.
std::optional<Error> refusal_in(std::string_view reply, std::string_view server);

}  // namespace rowcall::sink::nats
