#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/error.hpp"
#include "core/records.hpp"
#include "core/settings.hpp"
#include "db/database.hpp"

namespace rowcall::flow {

/// Is shown what leaves each step, with that step's own failures. It may throw, to stop the flow.
using Witness = std::function<void(const Records& records)>;

/// One stage of a flow. One thread at a time.
class Step {
 public:
  virtual ~Step() = default;

  /// Tests the step against the fields that will reach it, and gives those that will leave it.
  /// Either is empty where only running a script can tell. Changes nothing. Throws Error.
  virtual std::optional<Columns> check(const std::optional<Columns>& input,
                                       const Deadline& deadline) = 0;

  /// A record that cannot be handled fails its row alone. Throws Error when the fault is not the
  /// record's: an outage, or a setting that would fail every row.
  virtual Records run(Records records, const Deadline& deadline, const Witness& witness = {}) = 0;
};

/// Declares a source's `flow` list.
const Setting& flow_setting();

/// Whether running a step may change something outside, as a POST request does.
bool has_effects(const Settings& step);

/// A source's steps, in order; there may be none. Its errors and failures name the step.
/// `own_database` is the source's. Reaches nothing. Throws UsageError.
std::unique_ptr<Step> make_flow(const Settings& flow, std::shared_ptr<db::Database> own_database,
                                const db::FindDatabase& find_database);

}  // namespace rowcall::flow
