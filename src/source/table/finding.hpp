#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "source/table/reader.hpp"
#include "state/records.hpp"

// Finding parked rows again.

namespace rowcall::source {

/// The rows of the first `letters` as they are now: as many as fit in one query and one page, and
/// at least one. A scan is empty if its row has gone. Without a key, a row that has changed cannot
/// be told from another with its watermark, so it counts as gone. `id_seed` is the Bookmark's.
std::vector<Scan> find_parked(Reader& reader, std::span<const state::DeadLetter> letters,
                              std::uint64_t id_seed, const Deadline& deadline);

/// Whether `row`, which was found for `letter`, has since moved to where a poll will read it.
bool has_moved_beyond(const Tuple& position, const state::DeadLetter& letter, const Scan& row,
                      Reader& reader, const Deadline& deadline);

}  // namespace rowcall::source
