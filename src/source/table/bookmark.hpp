#pragma once

#include <memory>
#include <optional>
#include <string>

#include "source/table/follower.hpp"
#include "source/table/sentinel.hpp"

namespace rowcall::source {

/// All that a table source remembers: its position, and what it waits for and watches behind it.
/// It runs ahead of the state by the pages that are in flight.
class Bookmark {
 public:
  /// Takes up `saved`, which may be empty. Throws `bad_setup` if that belongs to something else.
  Bookmark(const Context& context, Reader& reader, const state::Progress& saved);
  Bookmark(const Bookmark&) = delete;
  Bookmark& operator=(const Bookmark&) = delete;

  /// The position alone, which needs no database. Empty at the beginning.
  static Tuple position_in(const state::Progress& saved);

  bool started() const { return started_; }
  /// Starts at the newest row, or after `place`, which is the beginning if it is empty.
  void start_now(const Deadline& deadline);
  void start_after(Tuple place, const Deadline& deadline);

  /// What has to be saved since the last call, if anything.
  std::optional<state::Progress> take_progress();

  /// Makes ids differ between sources, and stays the same through a renaming.
  std::uint64_t id_seed() const { return id_seed_; }
  const Track& track() const { return track_; }
  Follower& follower() const { return *follower_; }
  Sentinel& sentinel() { return sentinel_; }
  Condition condition() const;

 private:
  std::string pack() const;

  Tuple position_;
  Writers writers_;
  Slices slices_;
  Track track_;
  std::unique_ptr<Follower> follower_;
  Sentinel sentinel_;

  std::uint64_t id_seed_;
  bool started_ = false;
  bool drop_notes_ = false;
  /// The position as last handed over, less what changes at every census.
  std::string handed_over_;
};

}  // namespace rowcall::source
