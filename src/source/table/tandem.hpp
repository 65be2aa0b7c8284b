#pragma once

#include <optional>

#include "source/table/gaps.hpp"
#include "source/table/reader.hpp"

namespace rowcall::source {

/// Reads the rows after an id. Through a driver that works in turns with its server, it reads the
/// two halves of a backlog's page at once, on a connection each.
///
/// The second half starts at a guess, and counts only if the first has reached that. So it gives
/// what a scan after the first would have, and both snapshots are taken during the one call.
class Tandem {
 public:
  explicit Tandem(Reader& reader) : reader_(reader) {}

  /// As `Reader::scan`.
  Scan scan_after(const Tuple& position, std::size_t limit, const Deadline& deadline);

 private:
  Scan scan_halves(const Tuple& position, std::size_t half, const Deadline& deadline);

  Reader& reader_;
  /// How many ids were missing for each row of the last page, if that left a backlog.
  std::optional<double> sparseness_;
  /// A second half has failed, perhaps for want of a connection.
  bool gave_up_ = false;
};

}  // namespace rowcall::source
