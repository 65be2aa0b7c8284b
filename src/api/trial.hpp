#pragma once

#include <memory>
#include <semaphore>
#include <string>

#include "api/call.hpp"
#include "engine/settings/setup.hpp"

namespace rowcall::api {

/// A request's turn to reach a database or a sink outside any poll, with the settings in force and
/// the request's `draft` over them.
class Trial {
 public:
  /// What a draft source sends to if it does not say.
  static constexpr const char* stand_in_sink = "(no sink yet)";

  /// Waits for a place. Throws Refusal if none comes free, and UsageError for a wrong draft.
  explicit Trial(const Call& call);

  const Deadline& deadline() const { return deadline_; }

  // What the request's path names. Each throws Refusal if there is none.
  std::shared_ptr<db::Database> database() const;
  engine::NamedSink sink() const;
  /// No runner is using its flow. For a pattern, that of its first table.
  std::shared_ptr<engine::Plan> plan() const;

 private:
  struct Release {
    void operator()(std::counting_semaphore<>* places) const { places->release(); }
  };

  const std::string& name_;
  std::unique_ptr<std::counting_semaphore<>, Release> place_;
  Deadline deadline_;
  std::shared_ptr<const engine::Setup> setup_;
};

Json columns_json(const Columns& columns);

}  // namespace rowcall::api
