#pragma once

#include <sqlite3.h>

#include "core/page.hpp"

// SQLite types each value by itself; a column's declared type only says how to present it.

namespace rowcall::db::sqlite {

/// `declaration` may be null.
Column declared_column(const char* name, const char* declaration);
/// These append a stored number as `column` presents it, and give its type.
Type write_integer(Bytes& out, std::int64_t number, const Column& column);
Type write_real(Bytes& out, double number, const Column& column);

Columns columns_of(sqlite3_stmt* statement);

/// Adds the row that `statement` stands on to a page that has its columns.
void read_row(sqlite3_stmt* statement, Page& page);

/// Whether a column of numbers would keep this one exactly, as an integer or as a double.
bool keeps_number(Value value);

/// Binds a copy of `value` to the `number`th parameter, and gives SQLite's result code.
int bind_value(sqlite3_stmt* statement, int number, Value value);

}  // namespace rowcall::db::sqlite
