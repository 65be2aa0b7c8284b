#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "flow/flow.hpp"
#include "format/encoder.hpp"
#include "schedule/schedule.hpp"
#include "sink/sink.hpp"
#include "source/source.hpp"

namespace rowcall::engine {

struct NamedSink {
  std::string name;
  std::shared_ptr<sink::Sink> sink;

  /// `error`, as this sink's.
  Error blame(const Error& error) const { return error.within("Sink '" + name + "'"); }
  bool operator==(const NamedSink&) const = default;
};

/// A configured source, with all that it uses. Its flow and encoder serve one thread at a time.
struct Plan {
  Settings settings;
  const source::Kind* kind = nullptr;
  std::shared_ptr<db::Database> database;
  /// Those that its flow reads.
  std::vector<std::shared_ptr<db::Database>> other_databases;
  std::vector<NamedSink> sinks;
  std::unique_ptr<schedule::Schedule> schedule;
  std::unique_ptr<flow::Step> flow;
  std::unique_ptr<format::Encoder> encoder;
  /// The names of all sources in its configuration.
  std::shared_ptr<const std::set<std::string>> source_names;

  const std::string& name() const { return settings.name; }
  bool drains() const {
    return settings.has("drain") ? settings["drain"].boolean() : kind->drains_by_default;
  }
  bool stops_at_bad_row() const { return settings["on_error"].text == "stop"; }
  std::size_t pause_after() const { return settings["pause_after"].integer(); }

  bool is_exactly_once() const;

  /// Carries out `renamed_from`, unless that is done or there is nothing to take. Says if it did.
  bool take_over_old_name(state::Store& store) const;

  /// A source that has not been opened yet. The plan and the store must outlive it.
  std::unique_ptr<source::Source> make_source(state::Store& store, bool rehearsal) const;

  /// Tests the flow and the message settings against an open source. Gives the fields of the
  /// records, where they can be told beforehand. Only if `checking` may sinks reach their
  /// receivers.
  std::optional<Columns> fit(source::Source& source, const Deadline& deadline,
                             bool checking = false) const;
};

}  // namespace rowcall::engine
