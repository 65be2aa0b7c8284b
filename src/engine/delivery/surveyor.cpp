#include "engine/delivery/surveyor.hpp"

namespace rowcall::engine {
namespace {

constexpr std::size_t largest_footing = std::size_t{32} << 10U;

/// Counts the bodies that are loaded.
std::size_t bytes_of(const state::Progress& progress) {
  std::size_t bytes = progress.position.size();
  for (const auto& [key, note] : progress.notes)
    bytes += note ? note->head.size() + (note->body ? note->body->size() : 0) : 0;
  return bytes;
}

}  // namespace

void Surveyor::reset(std::uint64_t serial) {
  footing_ = {.serial = serial};
  has_summary_ = false;
  next_look_ = {};
}

void Surveyor::follow(const state::Commit& commit, std::uint64_t serial) {
  footing_.serial = serial;
  has_summary_ &= commit.parked.empty() && commit.resolved.empty() && commit.revived.empty() &&
                  commit.tally.parked == 0;
  if (!commit.progress) return;
  footing_.read_up_to = commit.progress->read_up_to;
  if (!footing_.progress) return;
  footing_.progress->append(*commit.progress);
  std::erase_if(footing_.progress->notes, [](const auto& entry) { return !entry.second; });
  if (bytes_of(*footing_.progress) > largest_footing) give_up_progress();
}

const Footing& Surveyor::footing() {
  if (!has_summary_) {
    const state::Summary summary = store_.summary(plan_.name());
    footing_.read_up_to = summary.read_up_to;
    footing_.parked = summary.tally.parked;
    footing_.letters = summary.dead_letters;
    has_summary_ = true;
  }
  if (!plan_.kind->marks_rows && !footing_.progress && now() >= next_look_) read_progress();
  return footing_;
}

void Surveyor::read_progress() {
  state::Progress progress = store_.progress(plan_.name());
  std::size_t bytes = bytes_of(progress);
  for (auto& [key, note] : progress.notes) {
    if (bytes > largest_footing || !note) break;
    note->body = std::make_shared<const std::string>(store_.note_body(plan_.name(), key));
    bytes += note->body->size();
  }
  footing_.progress = std::move(progress);
  if (bytes > largest_footing) give_up_progress();
}

void Surveyor::give_up_progress() {
  footing_.progress.reset();
  next_look_ = now() + std::chrono::seconds(10);
}

}  // namespace rowcall::engine
