#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "db/connection.hpp"

// What the drivers share.

namespace rowcall::db {

/// How errors name an entry of `databases`: "Database 'clinic'".
std::string subject(std::string_view database_name);

/// `text` on one line and with a full stop, for what a database or its library said.
std::string sentence(std::string_view text);

/// "Database 'clinic' answered: ...", for an error whose message is the server's own. That is
/// marked as confidential unless `sqlstate` shows it to be about the statement or the server.
Error answered(std::string_view who, const Error& said, std::string_view sqlstate);

/// The most memory for a result that is held whole rather than streamed.
inline constexpr std::size_t max_whole_result = std::size_t{1} << 30U;
/// Throws `bad_data` if `page` has reached that size.
void require_whole(const Page& page);

/// Throws `bad_setup` unless there is one value for each of a statement's parameters.
void require_parameters(std::size_t wanted, std::size_t given, std::string_view who);

/// A statement's parameters as the one row of a page.
Page parameter_row(const Tuple& parameters);

/// The texts in one column of a page, and in a JSON array.
std::vector<std::string> texts_of(const Page& page, std::size_t column);
std::vector<std::string> texts_of(Value json_array);
Datum json_array_of(std::span<const std::string> texts);

/// `text` with each `byte` twice, as SQL escapes a quote.
std::string doubled(std::string_view text, char byte);

/// A name in double quotes, as standard SQL writes it.
std::string double_quoted(std::string_view name);

/// `(select)`, safe from a comment on its last line.
std::string subquery(std::string_view select);

/// The parts of a dotted name as SQL reads them: what is in double quotes exactly, the rest in
/// lower case. Empty if `name` is not such a name.
std::vector<std::string> name_parts(std::string_view name);

}  // namespace rowcall::db
