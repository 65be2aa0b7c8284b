#include "source/table/bookmark.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "source/table/table_setting.hpp"

namespace rowcall::source {
namespace {

Duration order_wait_of(const Context& context) {
  return context.settings["table"]["order_wait"].duration();
}

}  // namespace

Bookmark::Bookmark(const Context& context, Reader& reader, const state::Progress& saved)
    : writers_(context.database, order_wait_of(context)),
      slices_(context, saved.identity == reader.layout().identity() ? saved : state::Progress{},
              writers_, reader.layout().leaves_gaps() ? 1 : 3),
      track_{reader,
             writers_,
             slices_,
             position_,
             late_window(context.settings["table"], reader.layout()),
             static_cast<std::size_t>(context.settings["table"]["watch_limit"].integer())},
      follower_(reader.layout().leaves_gaps() ? follow_gaps(track_) : follow_window(track_)),
      sentinel_(context, reader, writers_, position_),
      id_seed_(Hash::of(context.name()).low),
      started_(!saved.position.empty()) {
  if (!started_) return;
  if (saved.identity != reader.layout().identity()) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The position {}belongs to {}, but this source now reads {}. Undo the "
                            "change, or say where to start with: rowcall position {} --set "
                            "beginning, now or a value.",
                            saved.read_up_to ? *saved.read_up_to + " " : "", saved.identity,
                            reader.layout().identity(), context.name()));
  }
  Unpacker unpacker(saved.position);
  id_seed_ = unpacker.number();
  position_ = unpacker.tuple();
  follower_->load(unpacker);
  sentinel_.load(unpacker);
  writers_.load(unpacker);
  slices_.load(unpacker);
  handed_over_ = pack() + writers_.holding();
}

Tuple Bookmark::position_in(const state::Progress& saved) {
  if (saved.position.empty()) return {};
  Unpacker unpacker(saved.position);
  unpacker.number();
  return unpacker.tuple();
}

void Bookmark::start_now(const Deadline& deadline) {
  follower_->start_now(deadline);
  sentinel_.placed(false, deadline);
  started_ = drop_notes_ = true;
}

void Bookmark::start_after(Tuple place, const Deadline& deadline) {
  const std::string given = display(place);
  try {
    position_ = track_.reader.as_stored(std::move(place), deadline);
    sentinel_.placed(true, deadline);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_data) throw;
    throw UsageError(fmt::format("'{}' is no value of {}. {}", given,
                                 track_.reader.layout().order_text(), error.what()));
  }
  started_ = drop_notes_ = true;
}

std::string Bookmark::pack() const {
  Packer packer;
  follower_->save(packer.number(id_seed_).tuple(position_));
  sentinel_.save(packer);
  return packer.take();
}

std::optional<state::Progress> Bookmark::take_progress() {
  std::string packed = pack();
  std::string telling = packed + writers_.holding();
  // While slices wait to expire, a process that polls once must hand its census to the next.
  if (telling == handed_over_ && !slices_.changed() && !drop_notes_ && !slices_.awaits_writers()) {
    return std::nullopt;
  }
  handed_over_ = std::move(telling);
  Packer census;
  writers_.save(census);
  slices_.save(census);
  return state::Progress{
      .identity = track_.reader.layout().identity(),
      .position = packed + census.take(),
      .read_up_to = position_.empty() ? std::nullopt : std::optional(display(position_)),
      .drop_notes = std::exchange(drop_notes_, false),
      .notes = slices_.take_changes()};
}

Condition Bookmark::condition() const {
  Condition condition{.passed_writers = writers_.passed()};
  follower_->report(condition);
  sentinel_.report(condition);
  return condition;
}

}  // namespace rowcall::source
