#include "db/odbc/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "db/adapter.hpp"

namespace rowcall::db::odbc {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20U;
constexpr std::size_t block_rows = 512;
constexpr std::size_t first_piece = 8192;

std::size_t terminator_of(SQLSMALLINT c_type) {
  if (c_type == SQL_C_WCHAR) return sizeof(SQLWCHAR);
  return c_type == SQL_C_CHAR ? 1 : 0;
}

/// Drivers need not set the length of a value whose size is fixed.
bool has_fixed_size(const Field& field) {
  return field.c_type == SQL_C_DOUBLE || field.c_type == SQL_C_SBIGINT || field.c_type == SQL_C_BIT;
}

}  // namespace

Reader::Reader(Query& query, const Layout& layout) : query_(query), layout_(layout) {
  if (std::ranges::count(layout_.fields, 0U, &Field::room) == 0) bind();
}

Reader::~Reader() {
  if (block_.empty()) return;
  SQLFreeStmt(query_.handle(), SQL_UNBIND);
  SQLSetStmtAttr(query_.handle(), SQL_ATTR_ROW_ARRAY_SIZE, as_attribute(1), 0);
  SQLSetStmtAttr(query_.handle(), SQL_ATTR_ROWS_FETCHED_PTR, nullptr, 0);
  SQLSetStmtAttr(query_.handle(), SQL_ATTR_ROW_STATUS_PTR, nullptr, 0);
}

void Reader::bind() {
  std::size_t row_bytes = 1;
  for (const Field& field : layout_.fields) row_bytes += field.room;
  const std::size_t rows = std::clamp<std::size_t>(block_bytes / row_bytes, 1, block_rows);
  statuses_.resize(rows);
  block_.resize(layout_.fields.size());
  query_.set(SQL_ATTR_ROW_ARRAY_SIZE, as_attribute(rows));
  query_.set(SQL_ATTR_ROWS_FETCHED_PTR, &fetched_);
  query_.set(SQL_ATTR_ROW_STATUS_PTR, statuses_.data());
  for (std::size_t i = 0; i < block_.size(); ++i) {
    Slots& slots = block_[i];
    slots.room = layout_.fields[i].room;
    slots.lengths.resize(rows);
    query_.check(SQLBindCol(query_.handle(), static_cast<SQLUSMALLINT>(i + 1),
                            layout_.fields[i].c_type, slots.values.room(rows * slots.room),
                            static_cast<SQLLEN>(slots.room), slots.lengths.data()));
  }
}

bool Reader::fetch() {
  if (ended_) return false;
  row_ = 0;
  fetched_ = block_.empty() ? 1 : 0;
  ended_ = !query_.check(SQLFetch(query_.handle()));
  if (ended_) fetched_ = 0;
  // A block in which only some rows fail counts as a success.
  if (!block_.empty() &&
      std::count(statuses_.data(), statuses_.data() + fetched_, SQL_ROW_ERROR) > 0)
    query_.check(SQL_ERROR);
  return fetched_ > 0;
}

void Reader::read(Page& page) {
  for (std::size_t i = 0; i < layout_.fields.size(); ++i) {
    const Field& field = layout_.fields[i];
    if (block_.empty()) {
      page.end_cell(stream(i) ? field.decode(streamed_.view(), page.arena()) : Type::null);
      continue;
    }
    const Slots& slots = block_[i];
    const SQLLEN length = slots.lengths[row_];
    if (length == SQL_NULL_DATA) {
      page.end_cell(Type::null);
      continue;
    }
    // SQL_NO_TOTAL becomes a length that is too great.
    const auto size = has_fixed_size(field) ? slots.room : static_cast<std::size_t>(length);
    if (size <= slots.room - terminator_of(field.c_type)) {
      page.end_cell(field.decode({slots.values.data() + row_ * slots.room, size}, page.arena()));
    } else {
      read_overflow(i);
      page.end_cell(field.decode(streamed_.view(), page.arena()));
    }
  }
  ++row_;
}

/// Only psqlODBC is trusted to give a value of a block a second time.
void Reader::read_overflow(std::size_t column) {
  if (query_.link().family() != Family::postgresql) throw too_long(column, block_[column].room);
  query_.check(SQLSetPos(query_.handle(), row_ + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE));
  const SQLLEN length = block_[column].lengths[row_];
  if (!stream(column) || std::cmp_not_equal(streamed_.size(), length))
    throw too_long(column, block_[column].room);
}

bool Reader::stream(std::size_t column) {
  const Field& field = layout_.fields[column];
  const std::size_t terminator = terminator_of(field.c_type);
  streamed_.truncate(0);
  for (std::size_t piece = first_piece;;) {
    char* at = streamed_.room(piece + terminator);
    SQLLEN left = 0;
    const SQLRETURN result =
        SQLGetData(query_.handle(), static_cast<SQLUSMALLINT>(column + 1), field.c_type, at,
                   static_cast<SQLLEN>(piece + terminator), &left);
    if (!query_.check(result)) {
      if (streamed_.size() == 0) return true;
      throw too_long(column, streamed_.size());
    }
    if (left == SQL_NULL_DATA) return false;
    const auto size = has_fixed_size(field) ? field.room : static_cast<std::size_t>(left);
    streamed_.end_at(at + std::min(size, piece));
    if (size <= piece) return true;
    piece = left == SQL_NO_TOTAL ? 2 * piece : size - piece;
    if (streamed_.size() + piece > max_whole_result) throw too_long(column, max_whole_result);
  }
}

Error Reader::too_long(std::size_t column, std::size_t limit) const {
  return {ErrorKind::bad_setup,
          fmt::format("{} has a value in column '{}' that its ODBC driver cannot give whole: it is "
                      "longer than {}. Cast the column to a type that holds it, or leave it out.",
                      query_.link().who(), (*layout_.columns)[column].name, size_text(limit)),
          "01004"};
}

void require_wide_lengths(Query& query) {
  constexpr SQLLEN untouched = 0x5555555555555555;
  SQLLEN length = untouched;
  std::array<char, 256> text{};
  if (!query.check(SQLFetch(query.handle()))) return;
  query.check(SQLGetData(query.handle(), 1, SQL_C_CHAR, text.data(), text.size(), &length));
  if (length >= SQL_NO_TOTAL && length <= INT32_MAX) return;
  throw Error(
      ErrorKind::bad_setup,
      fmt::format("{} has an ODBC driver whose lengths are 32 bits wide, which would garble "
                  "values. For Db2, use libdb2o.so rather than libdb2.so.",
                  query.link().who()));
}

}  // namespace rowcall::db::odbc
