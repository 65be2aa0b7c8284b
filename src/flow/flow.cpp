#include "flow/flow.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "flow/each_record.hpp"
#include "flow/stage.hpp"

namespace rowcall::flow {
namespace {

const std::vector<StepKind>& step_kinds() {
  static const std::vector<StepKind> kinds{filter_step(), map_step(),  script_step(),
                                           lookup_step(), call_step(), flatten_step()};
  return kinds;
}

Setting declare_step() {
  Setting step{.kind = Setting::Kind::group, .help = "One step."};
  for (const StepKind& kind : step_kinds()) {
    step.fields.push_back(kind.setting);
    step.one_of.push_back(kind.setting.name);
  }
  step.fields.push_back({.name = "time_limit",
                         .kind = Setting::Kind::duration,
                         .help = "The processor time that this step's Lua may spend on one record.",
                         .fallback = "1s",
                         .least = 1000});
  step.fields.push_back({.name = "memory_limit",
                         .kind = Setting::Kind::size,
                         .help = "The memory that this step's Lua may hold.",
                         .fallback = "64MB",
                         .least = std::int64_t{1} << 20U,
                         .most = std::int64_t{1} << 30U});
  return step;
}

const Setting& step_setting() {
  static const Setting setting = declare_step();
  return setting;
}

/// A stage in its place in a flow.
struct Link {
  /// Such as "Step 2 (map, rowcall.yaml:14)".
  std::string label;
  std::unique_ptr<Stage> stage;
  /// The columns that the stage is bound to, if any.
  std::shared_ptr<const Columns> bound;
  bool input_open = false;
  bool output_open = false;

  Records run(Records records, bool open, const Deadline& deadline) {
    // After an error the stage looks at its surroundings afresh.
    const auto previous = std::exchange(bound, nullptr);
    auto columns = records.page->shared_columns();
    if (!previous || open != input_open || (previous != columns && *previous != *columns)) {
      input_open = open;
      output_open = stage->bind({*columns, open}, deadline).open;
    }
    records = stage->run(std::move(records), deadline);
    bound = std::move(columns);
    return records;
  }

  /// Gives what `work` does, with this step named in its errors.
  auto named(const auto& work) const {
    try {
      return work();
    } catch (const Error& error) {
      throw error.within(label);
    }
  }
};

class Flow final : public Step {
 public:
  explicit Flow(std::vector<Link> links) : links_(std::move(links)) {}

  std::optional<Columns> check(const std::optional<Columns>& input,
                               const Deadline& deadline) override {
    Layout layout{input.value_or(Columns{}), !input};
    for (Link& link : links_) {
      link.bound.reset();
      layout = link.named([&] { return link.stage->bind(layout, deadline); });
    }
    return layout.open ? std::nullopt : std::optional(std::move(layout.columns));
  }

  Records run(Records records, const Deadline& deadline, const Witness& witness) override {
    std::vector<Failure> failures = std::exchange(records.failures, {});
    bool open = false;
    for (Link& link : links_) {
      records = link.named([&] { return link.run(std::move(records), open, deadline); });
      open = link.output_open;
      drop_failed_rows(records);
      if (witness) witness(records);
      for (const Failure& failure : std::exchange(records.failures, {})) {
        failures.push_back({failure.row, fmt::format("{}: {}", link.label, failure.reason)});
      }
    }
    for (const Link& link : links_) link.stage->page_done();
    std::ranges::sort(failures, {}, &Failure::row);
    records.failures = std::move(failures);
    return records;
  }

 private:
  static void drop_failed_rows(Records& records) {
    if (records.failures.empty()) return;
    keep_records(records, [&](std::size_t record) {
      return !std::ranges::binary_search(records.failures, records.rows[record], {}, &Failure::row);
    });
  }

  std::vector<Link> links_;
};

}  // namespace

const Setting& flow_setting() {
  static const Setting setting{
      .name = "flow",
      .kind = Setting::Kind::list,
      .help = "The steps that each row passes through, in order, before it becomes a message.",
      .each = step_setting};
  return setting;
}

bool has_effects(const Settings& step) {
  return step.has("call") && call_method(step["call"]) != "GET";
}

std::unique_ptr<Step> make_flow(const Settings& flow, std::shared_ptr<db::Database> own_database,
                                const db::FindDatabase& find_database) {
  Surroundings surroundings{{}, std::move(own_database), find_database};
  std::vector<Link> links;
  for (const Settings& step : flow.children) {
    surroundings.limits = {step["time_limit"].duration(),
                           static_cast<std::size_t>(step["memory_limit"].integer())};
    for (const StepKind& kind : step_kinds()) {
      const Settings& own = step[kind.setting.name];
      if (!own.given) continue;
      links.push_back({fmt::format("Step {} ({}, {})", links.size() + 1, own.name, own.place),
                       kind.make(own, surroundings)});
    }
  }
  return std::make_unique<Flow>(std::move(links));
}

}  // namespace rowcall::flow
