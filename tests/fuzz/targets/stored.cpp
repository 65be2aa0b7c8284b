// What the state and the exactly-once sinks keep. Damaged bytes are read or refused, and what is
// read can be written and read again.

#include "core/page.hpp"
#include "engine/delivery/checkpoint.hpp"
#include "fuzz/target.hpp"
#include "source/table/gaps.hpp"

namespace rowcall::fuzz {
namespace {

std::string repacked(std::size_t kind, std::string_view bytes) {
  if (kind == 0) {
    const auto checkpoint = engine::Checkpoint::unpack(bytes);
    return checkpoint ? checkpoint->pack() : "";
  }
  if (kind == 1) return engine::Standing::unpack(bytes).pack();
  if (kind == 2) return Page::unpack(bytes).pack(0);
  return source::pack_gaps(source::unpack_gaps(bytes));
}

void run_stored(Input input) {
  const std::size_t kind = input.choice(4);
  const std::string once = repacked(kind, input.rest());
  require_taken("what is packed is read", [&] {
    const std::string twice = repacked(kind, once);
    // Sets, and gaps that start alike, may change places.
    if (kind == 0 || kind == 2) require_equal(twice, once, "nothing is lost");
    if (kind == 1) require(twice.size() == once.size(), "nothing is lost");
  });
}

}  // namespace

std::vector<Target> stored_targets() {
  static const std::string checkpoint =
      '0' +
      engine::Checkpoint{.session = 7,
                         .footing = {.read_up_to = "9", .progress = state::Progress{"t", "p"}},
                         .rows = "rows"}
          .pack();
  static const std::string standing =
      '1' +
      engine::Standing{.accounts = {{"out", {.source = "s", .spared = {.versions = {{1, 300}}}}}}}
          .pack();
  static const std::string gaps = '3' + source::pack_gaps({{source::lowest_id, 0}, {5, 9}});
  return {{"stored", run_stored, {checkpoint, standing, "2\002id\002\0017\001h\105\002ab", gaps}}};
}

}  // namespace rowcall::fuzz
