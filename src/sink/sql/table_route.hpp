#pragma once

#include "sink/sql/fields.hpp"
#include "sink/sql/route.hpp"

namespace rowcall::sink::sql {

/// Inserts, upserts or deletes records of this shape. Throws `bad_setup` for a field that has no
/// column, and `bad_data` if the shape lacks a field that is needed.
Route table_route(const Target& target, const Shape& shape, const Options& options,
                  const db::Dialect& dialect);

}  // namespace rowcall::sink::sql
