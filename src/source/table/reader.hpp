#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "db/database.hpp"
#include "source/table/layout.hpp"
#include "source/table/scan.hpp"
#include "source/table/where.hpp"

namespace rowcall::source {

/// Runs every SELECT of a table source. Each call takes a new snapshot, and holds a connection
/// only while it lasts.
class Reader {
 public:
  /// Which columns a read gives.
  enum class Detail : std::uint8_t { order, row, row_with_children };

  struct Edge {
    Tuple place;
    /// The database's clock, if the watermark is a time.
    std::optional<Time> clock;
  };

  Reader(db::Database& database, Layout layout);

  const Layout& layout() const { return layout_; }
  /// Takes in the columns that a login with grants on single columns has been given since.
  void follow_grants(const Settings& table, const Deadline& deadline);
  /// A place that someone typed, with a time spelled as a column of text spells it.
  Tuple as_stored(Tuple place, const Deadline& deadline);

  std::vector<std::string> quoted(std::span<const std::string> columns) const;
  /// Starts a condition. Rows with a NULL in their order have no place, and never match.
  Where where() const;

  /// The first `limit` rows, or fewer if they are large. Rows that tie are never parted, so there
  /// may be more if the order is not unique.
  Scan scan(const Where& where, std::size_t limit, const Deadline& deadline,
            Detail detail = Detail::row_with_children);
  /// How many of `limit` rows a `scan` asks for.
  std::size_t rows_to_ask(std::size_t limit) const { return std::min(limit, rows_that_fit_); }
  /// Whether `scan_beside` is worth its connection. Known after the first `scan`.
  bool gains_from_second_connection() const { return works_in_turns_ && !layout_.children; }
  /// Some first rows, without children, and with no meaning to `complete`. May run during a `scan`.
  Scan scan_beside(const Where& where, std::size_t limit, const Deadline& deadline) const;
  /// The last rows, newest first, without their children.
  Scan scan_back(const Where& where, std::size_t limit, const Deadline& deadline);
  /// Gives `visit` all rows from one snapshot, newest first, until it returns false. This and
  /// `newest` leave out the rows from the layout's ceiling up.
  void stream_back(const Where& where, Detail detail, const Deadline& deadline,
                   const std::function<bool(const Scan&)>& visit);

  std::optional<Edge> newest(const Where& where, const Deadline& deadline);
  /// Whether the last `newest` left out a row.
  bool is_at_ceiling() const { return at_ceiling_; }
  std::optional<Tuple> oldest(const Where& where, const Deadline& deadline);

  /// How many rows have a NULL in their order, counting no further than `most`.
  std::int64_t count_unplaced(std::size_t most, const Deadline& deadline);
  /// Whether paging has to scan or sort the whole table.
  bool lacks_index(const Deadline& deadline);

 private:
  enum class Direction : std::uint8_t { forward, back };

  db::Statement select(std::string_view list, const Where& where, Direction direction,
                       std::size_t limit) const;
  /// Empty if there is none. Only a statement that starts after this may rely on it.
  Tuple ceiling(const Deadline& deadline);
  std::optional<Edge> edge(const Where& where, const Deadline& deadline);
  Tuple typed(Tuple place) const;
  std::string_view list_of(Detail detail) const;
  Scan fetch(db::Rows& rows, Detail detail, const PageLimit& limit) const;
  Scan read_page(db::Connection& connection, const Where& where, Direction direction,
                 std::size_t limit, Detail detail, const Deadline& deadline);
  void note_size(const Scan& scan);
  void complete_last_tie(Scan& scan, db::Connection& connection, Detail detail,
                         const Deadline& deadline);
  void attach_children(Scan& scan, db::Connection& connection, const Deadline& deadline);

  db::Database& database_;
  Layout layout_;
  std::vector<std::string> quoted_order_;
  std::string order_list_;
  /// How many rows a page is thought to hold, so that few are read only to be dropped.
  std::size_t rows_that_fit_ = 64;
  /// The shortest wait so far for a page's first row.
  Duration quickest_answer_ = forever;
  bool works_in_turns_ = false;
  bool at_ceiling_ = false;
};

}  // namespace rowcall::source
