#pragma once

#include <deque>

#include "db/sqlite/driver.hpp"
#include "engine/settings/parts.hpp"
#include "source/table/table_source.hpp"

namespace rowcall::engine {

/// Keeps each shipment until the test answers it.
class HeldSink final : public sink::Sink {
 public:
  std::string check(const Deadline& /*deadline*/) override { return {}; }
  void write(std::shared_ptr<sink::Shipment> shipment) override { held.push_back(shipment); }

  /// Accepts up to `most` messages of one shipment. The rest meet an outage.
  void answer(std::size_t which = 0, std::size_t most = SIZE_MAX) {
    const std::shared_ptr<sink::Shipment> shipment = held.at(which);
    held.erase(held.begin() + static_cast<std::ptrdiff_t>(which));
    for (sink::Outcome& outcome : shipment->outcomes) {
      if (most-- == 0) shipment->fail(Error(ErrorKind::transient, "It is down."));
      if (shipment->stream->halted) break;
      const Batch& batch = *shipment->batch;
      accepted += batch.text(batch.messages[outcome.message].body);
      outcome.verdict = sink::Verdict::accepted;
    }
    shipment->done();
  }
  void answer_all() {
    while (!held.empty()) answer();
  }

  std::deque<std::shared_ptr<sink::Shipment>> held;
  std::string accepted;
};

/// A process can have only one table of parts.
inline const Parts& test_parts() {
  static const Parts parts{.drivers = {db::sqlite_driver()},
                           .sinks = {{.setting = {.name = "held", .kind = Setting::Kind::group},
                                      .make = [](const Settings&) -> std::unique_ptr<sink::Sink> {
                                        return std::make_unique<HeldSink>();
                                      }}},
                           .sources = {source::table_kind()}};
  return parts;
}

}  // namespace rowcall::engine
