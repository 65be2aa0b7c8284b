#pragma once

#include <libpq-fe.h>

#include <string_view>

#include "core/error.hpp"
#include "db/postgres/target.hpp"

namespace rowcall::db::postgres {

inline constexpr std::string_view read_only = "25006";
inline constexpr std::string_view insufficient_privilege = "42501";
inline constexpr std::string_view undefined_function = "42883";
inline constexpr std::string_view undefined_column = "42703";
inline constexpr std::string_view undefined_table = "42P01";
inline constexpr std::string_view connection_failure = "08006";

/// An Error of the kind that `sqlstate` stands for. `routine` is the server's function, if known.
Error sorted_error(std::string_view sqlstate, const std::string& message,
                   std::string_view routine = {});

/// What the server said, less its DETAIL and CONTEXT, which hold the contents of rows.
Error error_of(const PGresult* result, std::string_view who);

/// Takes libpq's verbose account of a failure to connect, the only place that has the SQLSTATE.
Error connect_error(std::string_view account, const Target& target);

}  // namespace rowcall::db::postgres
