#pragma once

#include <memory>

#include "core/error.hpp"
#include "core/records.hpp"
#include "core/settings.hpp"
#include "db/database.hpp"
#include "flow/lua/limits.hpp"
#include "flow/path.hpp"

namespace rowcall::flow {

/// What the flow asks of each kind of step. The flow names the step in errors and failures, and
/// takes away what is left of a row that has failed.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Prepares for records like `input`, and tells what they will become. Changes nothing outside.
  virtual Layout bind(const Layout& input, const Deadline& deadline) = 0;

  /// The page has the columns that were last bound. There are no failures yet.
  virtual Records run(Records records, const Deadline& deadline) = 0;

  /// Every step has passed the page, so it will not be run again.
  virtual void page_done() {}
};

/// What a step is made from, beside its own setting.
struct Surroundings {
  lua::Limits limits;
  std::shared_ptr<db::Database> own_database;
  const db::FindDatabase& find_database;
};

struct StepKind {
  Setting setting;
  /// Reaches nothing. Throws UsageError.
  std::unique_ptr<Stage> (*make)(const Settings& settings, const Surroundings& surroundings);
};

template <typename Made>
std::unique_ptr<Stage> make_stage(const Settings& settings, const Surroundings& surroundings) {
  return std::make_unique<Made>(settings, surroundings);
}

StepKind filter_step();
StepKind map_step();
StepKind script_step();
StepKind lookup_step();
StepKind call_step();
StepKind flatten_step();

std::string call_method(const Settings& call);

}  // namespace rowcall::flow
