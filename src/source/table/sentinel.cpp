#include "source/table/sentinel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/confidential.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "db/idioms.hpp"
#include "source/seen.hpp"
#include "source/table/times.hpp"

namespace rowcall::source {
namespace {

constexpr Duration verification_interval = std::chrono::seconds(5);

constexpr std::size_t recent_rows = 32;
constexpr std::size_t most_relations_kept = 16;
constexpr std::size_t most_unplaced_counted = 10000;

bool any_seen(const Scan& rows, const std::string& packed) {
  const Seen seen(packed);
  return std::ranges::any_of(rows.hashes, [&](const Hash& hash) { return seen.has(hash); });
}

/// Hashes the rows as they were before further columns were added.
void hash_first_columns(Scan& rows, std::size_t width) {
  Columns columns = rows.page.columns();
  columns.resize(std::min(width, columns.size()));
  std::vector<std::size_t> picked(columns.size());
  std::iota(picked.begin(), picked.end(), 0);
  const Page earlier = rows.page.pick(picked, std::make_shared<const Columns>(std::move(columns)));
  for (std::size_t row = 0; row < earlier.size(); ++row) rows.hashes[row] = earlier.hash(row);
}

}  // namespace

bool Sentinel::is_due() const {
  const bool unanchored = verified_.rows.empty() && !recent_.empty();
  return suspicious_ || unanchored || top_below_ || now() - verified_at_ > verification_interval;
}

std::string Sentinel::remedy() const {
  return fmt::format(
      "Say where to go on with: rowcall position {} --set beginning, now or a value.",
      context_.name());
}

Sentinel::Survey Sentinel::survey(bool thorough, const Deadline& deadline) const {
  const Layout& layout = reader_.layout();
  const db::Dialect& dialect = context_.database.dialect();
  const db::Database::Lease connection = context_.database.lease(deadline);
  Survey found;
  if (!thorough)
    found.stamp = dialect.idioms().storage_stamp(*connection, storage_.relations, deadline);
  const bool unchanged = !found.stamp.empty() && found.stamp == stamp_;
  // A view may have been pointed at other tables while the old ones stay as they were.
  found.tables =
      unchanged && !layout.filtered
          ? tables_
          : dialect.tables_beneath(*connection, layout.prelude + layout.select, deadline);
  if (unchanged && found.tables == tables_) {
    found.storage = storage_;
    return found;
  }
  db::Storage& storage = found.storage = dialect.storage(*connection, found.tables, deadline);
  const db::Storage::Remarks& remarks = storage.watermarks[layout.order.front()];
  std::ranges::copy(remarks.faults, std::back_inserter(storage.faults));
  std::ranges::copy(remarks.cautions, std::back_inserter(storage.cautions));
  if (storage.relations != storage_.relations) found.stamp.clear();
  return found;
}

Scan Sentinel::rows_at_position(const Deadline& deadline) {
  if (position_.empty()) return {};
  return reader_.scan_back(reader_.where().up_to(position_), recent_rows, deadline);
}

void Sentinel::verify_storage(bool thorough, const Deadline& deadline) {
  const Layout& layout = reader_.layout();
  // Rows that were updated must still be known when the table is rewritten. They are read first, so
  // that a refill cannot pass for an update.
  const bool refreshes = !top_below_ && now() - refreshed_at_ > std::chrono::minutes(1);
  const Scan present = refreshes ? rows_at_position(deadline) : Scan{};
  auto [tables, stamp, found] = survey(thorough, deadline);
  if (!storage_.database.empty() && found.database != storage_.database) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The position was read in the database {}, but this is {}. {}",
                            storage_.database, found.database, remedy()));
  }
  const bool moved = found.server != storage_.server;
  std::vector<std::int64_t> oldest(std::min(found.relations.size(), most_relations_kept));
  std::ranges::partial_sort_copy(found.relations, oldest);
  const bool is_copy =
      moved || (!oldest.empty() && !oldest_relations_.empty() && oldest[0] != oldest_relations_[0]);
  const bool same_tables =
      !moved && std::ranges::find_first_of(oldest, oldest_relations_) != oldest.end();
  if ((moved || found.generation != storage_.generation) &&
      !(still_holds(verified_, is_copy, same_tables, deadline) &&
        still_holds({position_, recent_, width_, shape_}, is_copy, same_tables, deadline))) {
    throw Error(
        ErrorKind::bad_setup,
        fmt::format(
            "{} {}, and its rows up to {} {} are not those that were read. {}", layout.name,
            moved ? "is now on another server or in another file" : "was truncated or made anew",
            layout.order_text(), confidential(position_), remedy()));
  }
  if (refreshes) refreshed_at_ = now();
  if (!present.empty() && present.first(0) == position_.front().view()) remember(present, true);
  storage_ = std::move(found);
  tables_ = std::move(tables);
  stamp_ = std::move(stamp);
  oldest_relations_ = std::move(oldest);
  verified_ = {position_, recent_, width_, shape_};
  // Sources that start together must not all read the catalogue in the same second from then on.
  const Duration phase(Hash::of(context_.name()).low % verification_interval.count());
  verified_at_ = now() - (verified_at_ == Time() ? phase : Duration());
  writers_.watch(storage_.relations);
}

bool Sentinel::still_holds(const Anchor& anchor, bool is_copy, bool same_tables,
                           const Deadline& deadline) {
  if (anchor.position.empty() || anchor.rows.empty()) return true;
  Scan rows = reader_.scan_back(reader_.where().up_to(anchor.position), is_copy ? 1 : recent_rows,
                                deadline);
  if (rows.empty() || any_seen(rows, anchor.rows)) return true;
  if (same_tables && shape_of(rows.page.columns(), anchor.width) != anchor.shape) return true;
  hash_first_columns(rows, anchor.width);
  return any_seen(rows, anchor.rows);
}

void Sentinel::inspect(bool thorough, const Deadline& deadline) {
  if (!position_.empty()) inspect_top(deadline);
  if (!thorough && bottom_doubt_.empty() &&
      now() - inspected_fully_at_ < std::chrono::seconds(15)) {
    return;
  }
  if (!position_.empty()) inspect_bottom(deadline);
  unplaced_rows_ = reader_.count_unplaced(most_unplaced_counted, deadline);
  inspected_fully_at_ = now();
}

void Sentinel::inspect_top(const Deadline& deadline) {
  const Layout& layout = reader_.layout();
  const bool suspected =
      std::exchange(suspicious_, false) || (layout.filtered && !top_doubt_.empty());
  top_doubt_.clear();
  const Tuple tick{position_.front()};
  if (!top_below_ && reader_.oldest(reader_.where().at(tick), deadline)) return;

  const Scan top = reader_.scan_back(reader_.where().up_to(position_), 1, deadline);
  const Tuple place = top.empty() ? Tuple{} : top.place(0);
  if (top.empty() || (!placed_by_hand_ && any_seen(top, recent_))) {
    top_below_ = place;
    return;
  }
  // It may be a late row that the next look will find.
  suspicious_ = true;
  if (!suspected && place != top_below_) return;

  if (top_below_ && !placed_by_hand_ &&
      reader_.oldest(reader_.where().after(*top_below_).up_to(position_), deadline)) {
    if (layout.filtered) {
      suspicious_ = false;
      top_doubt_ = fmt::format(
          "A row has appeared in {} at {} {}, which is not above the position {}, so it is not "
          "read. If it only began to match again, the next new row clears this. If the numbers "
          "were reset: {}",
          layout.name, layout.order_text(), confidential(place), confidential(position_), remedy());
      return;
    }
    throw Error(ErrorKind::bad_setup,
                fmt::format("New rows are arriving in {} at {} {}, which is not above the position "
                            "{}: the table was restored or its numbers were reset. {}",
                            layout.name, layout.order_text(), confidential(place),
                            confidential(position_), remedy()));
  }
  suspicious_ = false;
  top_below_ = place;
  if (reader_.oldest(reader_.where().from(tick), deadline)) return;
  // New rows will lie above a time that has passed.
  const auto edge = reader_.newest(reader_.where(), deadline);
  if (edge && edge->clock && time_of(position_) && time_of(position_) <= edge->clock) return;
  top_doubt_ = fmt::format(
      "The position is {} {}, but the newest row of {} is {}, so new rows may not be read. If the "
      "newest rows were only deleted, the next one clears this. If not: {}",
      layout.order_text(), confidential(position_), layout.name, confidential(place), remedy());
}

void Sentinel::inspect_bottom(const Deadline& deadline) {
  const Layout& layout = reader_.layout();
  const auto lower = reader_.oldest(reader_.where().before(bottom_), deadline);
  bottom_doubt_.clear();
  if (!lower || bottom_.empty()) {
    bottom_ = lower ? *lower : reader_.oldest(reader_.where(), deadline).value_or(Tuple{});
    return;
  }
  if (reader_.oldest(reader_.where().after(position_).before(bottom_), deadline)) return;
  bottom_doubt_ = fmt::format(
      "A row has arrived in {} with {} {}, below the position {} and all that is watched, so it is "
      "not read. The watermark must only go up. {}",
      layout.name, layout.order_text(), confidential(*lower), confidential(position_), remedy());
}

void Sentinel::remember(const Scan& rows, bool at_position) {
  if (rows.empty() || (recent_.empty() && !at_position)) return;
  constexpr std::size_t recent_bytes = recent_rows * sizeof(std::uint64_t);
  const Seen last(Seen::pack(std::span(rows.hashes).last(std::min(rows.size(), recent_rows))));
  if (at_position) {
    width_ = rows.width;
    shape_ = rows.shape;
  }
  // Other rows go before those at the position, so that no number of them pushes those out.
  const std::size_t spared = at_position ? 0 : std::min(recent_.size(), recent_bytes);
  recent_.insert(recent_.size() - spared, last.less(Seen(recent_)));
  recent_.erase(0, recent_.size() - std::min(recent_.size(), 2 * recent_bytes));
}

void Sentinel::saw(const Scan& rows, bool late) {
  const bool at_position = !late && !rows.empty() && rows.last_place() == position_;
  if (last_position_ != position_) {
    last_position_ = position_;
    top_below_.reset();
    if (!at_position) {
      // It has passed rows that were sent long before, while they were dated in the future.
      recent_.clear();
      refreshed_at_ = {};
    }
  }
  if (rows.empty()) return;
  remember(rows, at_position);
  if (late) {
    bottom_.clear();
    bottom_doubt_.clear();
  } else {
    placed_by_hand_ = false;
  }
  top_below_.reset();
  top_doubt_.clear();
}

void Sentinel::placed(bool by_hand, const Deadline& deadline) {
  remember(rows_at_position(deadline), true);
  last_position_ = position_;
  placed_by_hand_ = by_hand;
}

void Sentinel::accept_table(const Deadline& deadline) {
  storage_ = {};
  recent_.clear();
  verified_ = {};
  top_below_.reset();
  bottom_.clear();
  verify_storage(true, deadline);
  placed(false, deadline);
}

void Sentinel::report(Condition& condition) const {
  std::vector<std::string> faults = storage_.faults;
  for (const std::string& doubt : {condition.fault, top_doubt_, bottom_doubt_}) {
    if (!doubt.empty()) faults.push_back(doubt);
  }
  if (unplaced_rows_ > 0) {
    faults.push_back(fmt::format(
        "{} has {}{} with NULL in {}, which cannot be read in order. Give them a value, or leave "
        "them out with 'where'.",
        reader_.layout().name,
        unplaced_rows_ >= std::int64_t{most_unplaced_counted} ? "at least " : "",
        counted(unplaced_rows_, "row"), reader_.layout().order_text()));
  }
  condition.figures["null_watermarks"] = unplaced_rows_;
  condition.fault = join(faults, " ");
}

void Sentinel::save(Packer& packer) const {
  packer.text(storage_.server).text(storage_.database).text(storage_.generation);
  packer.number(oldest_relations_.size());
  for (const std::int64_t relation : oldest_relations_) packer.number(relation);
  packer.text(recent_).number(width_).number(shape_);
  packer.tuple(verified_.position)
      .text(verified_.rows)
      .number(verified_.width)
      .number(verified_.shape);
  packer.number(placed_by_hand_ ? 1 : 0).tuple(bottom_);
  packer.number(top_below_ ? 1 : 0).tuple(top_below_.value_or(Tuple{}));
}

void Sentinel::load(Unpacker& unpacker) {
  last_position_ = position_;
  storage_.server = unpacker.text();
  storage_.database = unpacker.text();
  storage_.generation = unpacker.text();
  for (std::uint64_t left = unpacker.number(); left > 0; --left) {
    oldest_relations_.push_back(static_cast<std::int64_t>(unpacker.number()));
  }
  recent_ = unpacker.text();
  width_ = unpacker.number();
  shape_ = unpacker.number();
  verified_ = {unpacker.tuple(), std::string(unpacker.text()), unpacker.number(),
               unpacker.number()};
  placed_by_hand_ = unpacker.number() != 0;
  bottom_ = unpacker.tuple();
  const bool has_top = unpacker.number() != 0;
  Tuple top = unpacker.tuple();
  if (has_top) top_below_ = std::move(top);
}

}  // namespace rowcall::source
