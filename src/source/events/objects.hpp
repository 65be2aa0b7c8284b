#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "source/children/branch.hpp"
#include "source/events/merging.hpp"

namespace rowcall::source {

/// One entry of `objects`.
struct ObjectType {
  ObjectType(const Settings& settings, const Access& access)
      : most_bytes(settings["max_size"].integer()),
        relation(Relation::object(settings, access)),
        branch(relation, access),
        key_writer(relation.match.key) {}
  ObjectType(const ObjectType&) = delete;
  ObjectType& operator=(const ObjectType&) = delete;
  ~ObjectType() = default;

  std::size_t most_bytes;
  Relation relation;
  Branch branch;
  JsonRowWriter key_writer;
};

/// What a poll's events are about.
struct Subjects {
  struct Subject {
    std::uint32_t type = 0;
    /// Its row of `keys[type]`.
    std::uint32_t key = 0;
    /// Why the event cannot be understood; if so, the rest means nothing.
    std::string fault;
    /// The fault is its object name.
    bool is_unknown = false;
  };

  /// One for each event, as are the changes.
  std::vector<Subject> subjects;
  std::vector<Change> changes;
  /// For each type, keys as its table would hold them.
  std::vector<Page> keys;
};

/// The types of object that a source knows.
class Objects {
 public:
  /// The columns of the source's rows.
  enum Place : std::uint8_t { object, verb, key, data, event_id, object_key, priority, time };

  /// Throws `bad_setup` for a wrong table, column or match.
  Objects(const Settings& events, const Access& access);

  std::deque<ObjectType>& types() { return types_; }
  const std::shared_ptr<const Columns>& columns() const { return columns_; }
  std::vector<std::string> cautions() const;

  /// Learns them anew if a table of these events has been altered. Runs inside a transaction.
  void refresh(std::span<const Event> events, const Access& access);
  /// Runs inside a transaction.
  Subjects identify(std::span<const Event> events, const Access& access) const;

 private:
  void learn(const Access& access);
  void check_names(const Event& event, Subjects::Subject& subject, Change& change) const;
  void identify_keys(std::uint32_t type, std::span<const Event> events, Subjects& found,
                     const Access& access) const;

  const Settings& events_;
  Verbs verbs_;
  std::deque<ObjectType> types_;
  std::shared_ptr<const Columns> columns_;
};

}  // namespace rowcall::source
