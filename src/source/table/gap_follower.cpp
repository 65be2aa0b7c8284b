#include <algorithm>

#include "source/table/follower.hpp"
#include "source/table/gap_conditions.hpp"
#include "source/table/tandem.hpp"

namespace rowcall::source {
namespace {

/// Halved, so that it cannot overflow.
Id half_width(const Gap& gap) { return gap.last / 2 - gap.first / 2; }

/// Whether a gap is wider than rollbacks and a sequence's cache usually leave.
bool is_leap(const Gap& gap) {
  constexpr Id narrowest_leap = 100;
  return gap.first != lowest_id && gap.last + 1 >= gap.first + narrowest_leap;
}

class GapFollower final : public Follower {
 public:
  explicit GapFollower(const Track& track) : track_(track), tandem_(track.reader) {}

  void start_now(const Deadline& deadline) override {
    // An old writer may hold any id at all; a new one only those above the floor.
    const std::optional<Tuple> floor = floor_of_open_writers(track_, deadline);
    const Id floor_id = floor && !floor->empty() ? parse_id(floor->front().view()) : lowest_id;
    const Slices::Moment read = track_.slices.moment();
    std::optional<Id> above;
    std::size_t below_floor = 0;
    track_.reader.stream_back(track_.reader.where(), Reader::Detail::order, deadline,
                              [&](const Scan& scan) {
                                Gaps gaps;
                                for (std::size_t row = 0; row < scan.size(); ++row) {
                                  const Id id = parse_id(scan.first(row));
                                  if (!above) track_.position = scan.place(row);
                                  if (above && id + 1 < *above)
                                    gaps.push_back({id + 1, *above - 1});
                                  above = id;
                                  below_floor += id <= floor_id ? 1 : 0;
                                }
                                if (scan.complete && above) gaps.push_back({lowest_id, *above - 1});
                                std::ranges::reverse(gaps);
                                watch(track_.slices.begin(), gaps, now(), read);
                                return below_floor < track_.watch_limit;
                              });
  }

  void begin_poll() override {
    marked_in_this_poll_ = false;
    unfinished_look_ = {};
  }

  Advance advance(std::size_t limit, const Deadline& deadline) override {
    if (pending_ && track_.writers.cleared(pending_->at, deadline)) {
      cleared_ = *std::exchange(pending_, std::nullopt);
    }
    awaited_ = pending_.has_value();
    // While it waits, a few rows show whether the gap has been filled.
    if (pending_ && stopped_at_gap_) limit = std::min<std::size_t>(limit, 16);
    const Slices::Moment read = track_.slices.moment();
    Scan scan = tandem_.scan_after(track_.position, limit, deadline);
    if (!track_.writers.waits() && !scan.empty()) cleared_ = {last_id(scan), now()};

    const Id newest = scan.complete && !scan.empty() ? last_id(scan) : lowest_id;
    const Gaps gaps = cut_at_open_gap(scan);
    watch(track_.slices.end(), gaps, cleared_.at, read);
    give_up_oldest();
    if (!scan.empty()) track_.position = scan.last_place();
    // The mark outlasts a gap that is filled, since there may be more gaps below it.
    if (pending_ && (scan.complete || next_id() > pending_->id)) pending_.reset();

    Advance::Then then = Advance::Then::more;
    if (!stopped_at_gap_) {
      if (scan.complete) then = Advance::Then::caught_up;
    } else if (pending_) {
      then = Advance::Then::held;
    } else if (std::exchange(marked_in_this_poll_, true)) {
      then = Advance::Then::caught_up;
    } else {
      pending_ = Mark{newest != lowest_id ? newest : newest_id(deadline), now()};
      awaited_ = false;
    }
    return {std::move(scan), then};
  }

  std::optional<Scan> look(std::size_t limit, const Deadline& deadline) override {
    const auto slice = track_.slices.next_due([](auto&, auto&) { return true; }, std::plus());
    if (slice == track_.slices.end()) return std::nullopt;
    const auto body = track_.slices.body(*slice);
    const Gaps gaps = unpack_gaps(*body);
    Look look = std::exchange(unfinished_look_, {});
    if (look.body != *body) {
      look.read = track_.slices.moment();
      look.suspects = filled_gaps_if_dense(gaps, deadline);
    }

    for (std::span<const Gap> rest = look.suspects; !rest.empty();) {
      Where where = track_.reader.where();
      const std::span<const Gap> asked = rest.first(match_gaps(where, rest));
      Scan scan = track_.reader.scan(match_span(where, asked), limit, deadline);
      if (scan.complete || scan.empty()) rest = rest.subspan(asked.size());
      if (scan.empty()) continue;

      // The slice stays due, and the next look goes on with what is left of it.
      const std::vector<Id> found = ids_of(scan);
      look.suspects = fill_gaps({rest.begin(), rest.end()}, found);
      look.body = refill(slice, fill_gaps(gaps, found));
      unfinished_look_ = std::move(look);
      return scan;
    }
    if (!Slices::outlives(*slice, look.read)) keep_lasting_gaps(*slice, gaps);
    track_.slices.looked_at(slice, look.read);
    give_up_oldest();
    return Scan{};
  }

  void report(Condition& condition) const override {
    condition.figures["open_gaps"] = static_cast<std::int64_t>(track_.slices.total());
    condition.figures["gaps_given_up"] = static_cast<std::int64_t>(given_up_);
  }
  void save(Packer& packer) const override {
    packer.number(given_up_).text(pack_gaps(widest_));
    const bool waits = pending_ && awaited_;
    packer.number(waits ? 1 : 0);
    if (waits) packer.text(pack_gaps({{pending_->id, pending_->id}})).time(pending_->at);
  }
  void load(Unpacker& unpacker) override {
    given_up_ = unpacker.number();
    widest_ = unpack_gaps(unpacker.text());
    if (unpacker.number() == 0) return;
    const Gaps marked = unpack_gaps(unpacker.text());
    const Mark mark{marked.at(0).first, unpacker.time()};
    awaited_ = mark.at <= now();
    if (awaited_) pending_ = mark;
  }

 private:
  /// An id that was visible at a time.
  struct Mark {
    Id id = lowest_id;
    Time at;
  };

  /// A look at one slice, which pauses whenever it has found rows.
  struct Look {
    /// What the slice holds by now. If that is not so, as after a merge, the look starts again.
    std::string body;
    Slices::Moment read{};
    /// The gaps that it has yet to ask for.
    Gaps suspects;
  };

  static Id last_id(const Scan& scan) { return parse_id(scan.first(scan.size() - 1)); }

  static std::vector<Id> ids_of(const Scan& scan) {
    std::vector<Id> ids(scan.size());
    for (std::size_t row = 0; row < ids.size(); ++row) ids[row] = parse_id(scan.first(row));
    return ids;
  }

  Id next_id() const {
    return track_.position.empty() ? lowest_id : parse_id(track_.position.front().view()) + 1;
  }

  Id newest_id(const Deadline& deadline) const {
    const auto edge = track_.reader.newest(track_.reader.where(), deadline);
    return edge ? parse_id(edge->place.front().view()) : lowest_id;
  }

  /// Ends `scan` at the first gap that an open writer may yet fill, and gives the gaps before it.
  Gaps cut_at_open_gap(Scan& scan) {
    stopped_at_gap_ = false;
    Gaps gaps;
    Id expected = next_id();
    for (std::size_t row = 0; row < scan.size(); ++row) {
      const Id id = parse_id(scan.first(row));
      // Counting starts at 1, so what lies below that is watched but not waited for.
      const bool is_first = expected == lowest_id && id == 1;
      if (id > expected && id > cleared_.id && !is_first) {
        stopped_at_gap_ = true;
        scan.cut(row);
        break;
      }
      if (id > expected) gaps.push_back({expected, id - 1});
      expected = id + 1;
    }
    return gaps;
  }

  void watch(Slices::Iterator place, const Gaps& gaps, Time seen, const Slices::Moment& read) {
    if (gaps.empty()) return;
    for (const Gap& gap : gaps) {
      if (is_leap(gap) && (widest_.empty() || half_width(gap) > half_width(widest_.front())))
        widest_ = {gap};
    }
    const Time at = now();
    const Slice slice{.size = count_gaps(gaps),
                      .born = at,
                      .passed = seen,
                      .expires = at + track_.late_window,
                      .stirred = at};
    track_.slices.insert(place, slice, pack_gaps(gaps), read);
  }

  /// Leaves `left` in a slice where rows were found. Gives its new body, unless it was split or has
  /// gone.
  std::string refill(Slices::Iterator slice, Gaps left) const {
    slice->stirred = now();
    slice->looked = {};
    // After one id that is far too high, every new row lands in a gap, which must stay open.
    slice->expires = std::max(slice->expires, slice->stirred + track_.late_window);
    const auto half = std::ssize(left) / 2;
    const bool splits = half > 4096;
    if (splits) {
      Slice lower = *slice;
      const Gaps lower_gaps(left.begin(), left.begin() + half);
      lower.size = count_gaps(lower_gaps);
      const Slices::Moment unread{};
      track_.slices.insert(slice, lower, pack_gaps(lower_gaps), unread);
      left.erase(left.begin(), left.begin() + half);
    }
    const std::string body = pack_gaps(left);
    track_.slices.rewrite(*slice, count_gaps(left), body);
    if (left.empty()) track_.slices.erase(slice);
    return splits || left.empty() ? "" : body;
  }

  /// One id that is far too high leaves a gap in which all later rows land, however long they take
  /// to come. So the widest leap, and one that ends at the position, are watched for good.
  void keep_lasting_gaps(Slice& slice, Gaps gaps) const {
    std::erase_if(gaps, [&](const Gap& gap) {
      const bool is_widest = !widest_.empty() && gap.last == widest_.front().last;
      const bool ends_at_position = is_leap(gap) && gap.last + 2 == next_id();
      return !is_widest && !ends_at_position;
    });
    if (gaps.empty()) return;
    slice.expires = now() + std::max<Duration>(track_.late_window, std::chrono::minutes(1));
    track_.slices.rewrite(slice, count_gaps(gaps), pack_gaps(gaps));
  }

  /// Where few rows lie between the gaps, reading their ids beats asking for each.
  Gaps filled_gaps_if_dense(const Gaps& gaps, const Deadline& deadline) const {
    constexpr std::size_t worthwhile = 64;
    constexpr std::size_t ids_in_a_page = 50'000;
    std::size_t most_ids = 0;
    for (const Gap& gap : gaps) most_ids += cost_of_asking(gap);
    most_ids = std::min(most_ids, std::max(ids_in_a_page, 8 * gaps.size()));
    Id between = 0;
    for (std::size_t i = 1; i < gaps.size(); ++i) between += gaps[i].first - gaps[i - 1].last - 1;
    if (gaps.size() < worthwhile || between >= static_cast<Id>(most_ids)) return gaps;

    Where where = track_.reader.where();
    const Scan scan =
        track_.reader.scan(match_span(where, gaps), most_ids, deadline, Reader::Detail::order);
    if (!scan.complete) return gaps;
    Gaps filled;
    for (const Id id : ids_of(scan)) {
      if (in_gaps(gaps, id)) filled.push_back({id, id});
    }
    return filled;
  }

  /// Past the limit the oldest gaps go, but only after a fresh look, and never while a writer that
  /// could fill them is open.
  void give_up_oldest() {
    Slices& slices = track_.slices;
    std::size_t kept = slices.total();
    for (auto slice = slices.begin();
         slice != slices.end() && kept - slice->size >= track_.watch_limit;) {
      kept -= slice->size;
      if (slice->settled && now() - slice->looked < std::chrono::seconds(2)) {
        given_up_ += slice->size;
        slice = slices.erase(slice);
        continue;
      }
      if (slice->settled) slice->looked = {};
      ++slice;
    }
  }

  Track track_;
  Tandem tandem_;
  /// No open writer can fill a gap below this.
  Mark cleared_;
  /// The next such mark, whose writers are being waited for.
  std::optional<Mark> pending_;
  /// Whether a census has followed it. Only with that can the next process tell newer writers.
  bool awaited_ = false;
  /// The widest leap so far, if there has been one.
  Gaps widest_;
  Look unfinished_look_;
  bool marked_in_this_poll_ = false;
  bool stopped_at_gap_ = false;
  std::uint64_t given_up_ = 0;
};

}  // namespace

std::unique_ptr<Follower> follow_gaps(const Track& track) {
  return std::make_unique<GapFollower>(track);
}

}  // namespace rowcall::source
