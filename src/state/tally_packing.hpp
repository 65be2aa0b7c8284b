#pragma once

#include "core/packing.hpp"
#include "state/records.hpp"

namespace rowcall::state {

inline std::string pack_tally(const Tally& tally) {
  Packer packer;
  for (const std::int64_t count :
       {tally.rows, tally.messages, tally.accepted, tally.parked, tally.filtered, tally.late}) {
    packer.number(count);
  }
  return packer.take();
}

inline Tally unpack_tally(const std::string& packed) {
  Unpacker unpacker(packed);
  const auto next = [&] { return unpacker.done() ? 0 : std::int64_t(unpacker.number()); };
  return {next(), next(), next(), next(), next(), next()};
}

}  // namespace rowcall::state
