#include "source/source.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace rowcall::source {

Reading Source::revive(const state::DeadLetter& letter, const Deadline& /*deadline*/) {
  if (!letter.content.empty())
    return {.page = std::make_shared<Page>(Page::unpack(letter.content))};
  return {.page = std::make_shared<Page>(Page::unpack(letter.locator)),
          .failures = {{0, "The row cannot be found again, and was too large to keep."}}};
}

std::vector<Reading> Source::revive_some(std::span<const state::DeadLetter> letters,
                                         const Deadline& deadline) {
  const Time ends = now() + std::chrono::milliseconds(100);
  std::vector<Reading> readings;
  std::size_t bytes = 0;
  for (const state::DeadLetter& letter : letters) {
    bytes += readings.emplace_back(revive(letter, deadline)).page->bytes();
    if (bytes >= PageLimit().bytes || now() >= ends) break;
  }
  return readings;
}

void Source::move_to(const std::string& /*value*/, const Deadline& /*deadline*/) {
  throw UsageError("Only a table source has a position. This one goes by the marks in its table.");
}

std::size_t rows_in(std::span<const Receipt> receipts) {
  std::size_t rows = 0;
  for (const Receipt& receipt : receipts) rows += receipt.page->size();
  return rows;
}

std::size_t rows_per_poll(const Settings& source, std::size_t usual) {
  return source.has("rows_per_poll") ? source["rows_per_poll"].integer() : usual;
}

std::size_t letters_that_fit(const Settings& source, std::int64_t taken,
                             std::span<const state::DeadLetter> letters) {
  const std::int64_t limit = source["dead_letter_limit"].integer();
  for (std::size_t fit = 0; fit < letters.size(); ++fit) {
    taken += letters[fit].bytes();
    if (taken > limit) return fit;
  }
  return letters.size();
}

Error letters_full(const Settings& source) {
  return {ErrorKind::bad_setup,
          fmt::format("Paused at a bad row, because with it the dead letters would pass "
                      "dead_letter_limit, which is {}. Raise that, or retry or drop some. See: "
                      "rowcall dead-letters list {}",
                      size_text(source["dead_letter_limit"].integer()), source.name)};
}

}  // namespace rowcall::source
