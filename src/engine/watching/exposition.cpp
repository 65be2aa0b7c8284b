#include "engine/watching/exposition.hpp"

#include <prometheus/text_serializer.h>

#include <map>
#include <sstream>

#include "engine/control/status.hpp"
#include "telemetry/process.hpp"

namespace rowcall::engine {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

double metric_value(std::int64_t count) { return static_cast<double>(count); }
double metric_value(Duration duration) { return std::chrono::duration<double>(duration).count(); }
double metric_value(Time time) { return metric_value(time.time_since_epoch()); }

/// Writes one family at a time, since all of them at once would take many megabytes.
class Families {
 public:
  /// Begins a family. A name that ends in `_total` is a counter's.
  Families& begin(const std::string& name, const std::string& help) {
    flush();
    using enum prometheus::MetricType;
    open_.push_back({name, help, name.ends_with("_total") ? Counter : Gauge});
    return *this;
  }

  template <typename Value>
  void add(const Value& value, Labels labels = {}) {
    const double number = metric_value(value);
    open_.back().metric.push_back(
        {.label = std::move(labels), .counter = {number}, .gauge = {number}});
  }
  template <typename Value>
  void add(const std::optional<Value>& value, Labels labels) {
    if (value) add(*value, std::move(labels));
  }

  std::string finish() {
    flush();
    return std::move(out_).str();
  }

 private:
  void flush() {
    if (!open_.empty() && !open_.back().metric.empty())
      prometheus::TextSerializer().Serialize(out_, open_);
    open_.clear();
  }

  std::vector<prometheus::MetricFamily> open_;
  std::ostringstream out_;
};

Labels labels_of(const Measured& source, Labels more = {}) {
  more.insert(more.begin(), {"source", source.plan->name()});
  return more;
}

void add_process(Families& out) {
  const telemetry::ProcessFigures process = telemetry::process_figures();
  out.begin("rowcall_build_info", "Always 1. The label gives the release.")
      .add(1, {{"version", std::string(process.release)}});
  out.begin("process_start_time_seconds", "When the process started.").add(process.started);
  out.begin("process_cpu_seconds_total", "User and system CPU time.").add(process.cpu);
  out.begin("process_resident_memory_bytes", "Resident memory.").add(process.resident_bytes);
  out.begin("process_threads", "Threads.").add(process.threads);
  out.begin("process_open_fds", "Open file descriptors.").add(process.open_descriptors);
  out.begin("process_max_fds", "The limit on file descriptors.").add(process.most_descriptors);
}

void add_source_counters(Families& out, std::span<const Measured> sources) {
  const auto add = [&](const std::string& name, const std::string& help, const auto& read) {
    out.begin("rowcall_source_" + name, help);
    for (const Measured& source : sources) out.add(read(source.counts), labels_of(source));
  };
  using Counts = const Runner::Counts&;
  add("rows_total", "Rows that were delivered, filtered out or parked.",
      [](Counts counts) { return counts.done.rows; });
  add("late_rows_total", "Rows that were found below the position, or retried.",
      [](Counts counts) { return counts.done.late; });
  add("filtered_rows_total", "Rows that the flow left out.",
      [](Counts counts) { return counts.done.filtered; });
  add("parked_rows_total", "Rows that became dead letters.",
      [](Counts counts) { return counts.done.parked; });
  add("polls_total", "Polls, good or not. A whole drain is one.",
      [](Counts counts) { return counts.polls; });
  add("poll_seconds_total", "Time taken by the polls that have ended.",
      [](Counts counts) { return counts.polling; });
  add("errors_total", "Polls and starts that failed.", [](Counts counts) { return counts.errors; });
}

/// The counts that each kind of source adds to its status, where they are worth a gauge.
void add_source_figures(Families& out, std::span<const Measured> sources) {
  const auto add = [&](const std::string& figure, const std::string& help) {
    out.begin("rowcall_source_" + figure, help);
    for (const Measured& source : sources) {
      const auto& figures = source.status.health.condition.figures;
      if (const auto found = figures.find(figure); found != figures.end())
        out.add(found->second, labels_of(source));
    }
  };
  add("open_gaps", "Runs of missing ids below the position that are still watched.");
  add("gaps_given_up", "Gaps that were dropped early, to keep within watch_limit.");
  add("watched_rows", "Rows in the window that is searched for late commits.");
  add("null_watermarks", "Rows that cannot be read, since their watermark is NULL.");
  add("unmarked_rows", "Rows that were delivered, but that marking left as they were.");
  add("future_events", "Events whose time has not come.");
}

void add_source_gauges(Families& out, std::span<const Measured> sources) {
  out.begin("rowcall_source_state", "1 for the state that the source is in, and 0 for the others.");
  for (const Measured& source : sources) {
    for (const std::string_view state : state_names) {
      out.add(state == state_name(source.status) ? 1 : 0,
              labels_of(source, {{"state", std::string(state)}}));
    }
  }
  const auto add = [&](const std::string& name, const std::string& help, const auto& read) {
    out.begin("rowcall_source_" + name, help);
    for (const Measured& source : sources) out.add(read(source), labels_of(source));
  };
  add("lag_seconds", "How long work that is due has been left undone. Absent while switched off.",
      [](const Measured& source) { return source.status.lag; });
  add("last_good_poll_timestamp_seconds", "When a poll last worked, even an empty one.",
      [](const Measured& source) { return source.status.health.last_good_poll; });
  add("dead_letters", "Parked rows that wait to be retried or dropped.",
      [](const Measured& source) { return source.dead_letters; });
  add_source_figures(out, sources);
}

void add_sinks(Families& out, std::span<const Measured> sources) {
  const auto add = [&](const std::string& name, const std::string& help, const auto& read) {
    out.begin("rowcall_sink_" + name, help);
    for (const Measured& source : sources) {
      for (std::size_t leg = 0; leg < source.plan->sinks.size(); ++leg) {
        out.add(read(source.counts.sinks[leg]),
                labels_of(source, {{"sink", source.plan->sinks[leg].name}}));
      }
    }
  };
  add("accepted_messages_total", "Messages that the sink accepted.",
      [](const SinkCounts& sink) { return sink.accepted; });
  add("rejected_messages_total", "Messages that the sink refused for good.",
      [](const SinkCounts& sink) { return sink.rejected; });
  add("errors_total", "Failed tries to send, which are repeated.",
      [](const SinkCounts& sink) { return sink.errors; });
  add("failing", "1 while the source's messages wait for the sink, which is failing or silent.",
      [](const SinkCounts& sink) { return sink.in_trouble ? 1 : 0; });
  add("last_accepted_timestamp_seconds", "When the sink last accepted a message.",
      [](const SinkCounts& sink) { return sink.last_accepted; });
}

void add_databases(Families& out, std::span<const Measured> sources) {
  std::map<std::string, db::Places::Load> loads;
  for (const Measured& source : sources)
    loads.try_emplace(source.plan->database->name(), source.plan->database->load());
  const auto add = [&](const std::string& name, const std::string& help, auto member) {
    out.begin("rowcall_database_" + name, help);
    for (const auto& [database, load] : loads) out.add(load.*member, {{"database", database}});
  };
  add("busy_connections", "Connections of the pool that are in use.", &db::Places::Load::busy);
  add("max_connections", "The size of the pool.", &db::Places::Load::most);
  add("waiting_calls", "Calls that wait for a free connection.", &db::Places::Load::waiting);
}

}  // namespace

std::string exposition(const Setup& setup, std::span<const Measured> sources, bool reaches_state) {
  Families out;
  add_process(out);
  out.begin("rowcall_state_reachable", "1 while the state answers, and grants a lease if shared.")
      .add(reaches_state ? 1 : 0);
  out.begin("rowcall_unusable_entries",
            "Databases, sinks and sources in the state that cannot run.")
      .add(std::ssize(setup.problems()));
  out.begin("rowcall_source_info", "Always 1, for each source, whichever instance runs it.");
  for (const auto& plan : setup.plans()) {
    out.add(1, {{"source", plan->name()},
                {"kind", plan->kind->setting.name},
                {"database", plan->database->name()}});
  }
  add_source_counters(out, sources);
  add_source_gauges(out, sources);
  add_sinks(out, sources);
  add_databases(out, sources);
  return out.finish();
}

}  // namespace rowcall::engine
