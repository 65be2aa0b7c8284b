#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "core/error.hpp"
#include "db/connection.hpp"

namespace rowcall::db {

class EventSql;
class Matcher;
class TriggerSql;
struct Match;
struct WriteForms;

/// The part of a dialect that is needed to mark and to write rows. Each call runs inside a
/// transaction, and what it sets ends with that. The defaults suit a database with one writer.
class Idioms {
 public:
  virtual ~Idioms() = default;

  /// Needs no transaction. Throws `bad_setup` if the database refuses the query.
  virtual std::unique_ptr<Matcher> matcher(const Match& match, Connection& connection,
                                           const Deadline& deadline) const = 0;
  virtual const EventSql& events() const = 0;
  virtual const TriggerSql& triggers() const = 0;
  virtual const WriteForms& writes() const = 0;

  /// Waits until no other transaction holds the turn of this `key`, holds it until this one ends,
  /// and takes the snapshot only then. Call it first, but for `limit_silence` with this `silence`.
  virtual void take_turn(Connection& /*connection*/, std::int64_t /*key*/, Duration /*silence*/,
                         const Deadline& /*deadline*/) const {}
  /// Throws `transient`, with `conflict_code`, if the snapshot may have shown a table as empty
  /// because that was rewritten. Call it after the reads, and before anything rests on them.
  virtual void confirm_snapshot(Connection& /*connection*/, const Deadline& /*deadline*/) const {}

  /// Needs no transaction, and runs nothing. Throws `bad_setup` if the login lacks a right for
  /// `sql`, where that can be found out and describing it has not.
  virtual void require_rights(Connection& /*connection*/, const std::string& /*sql*/,
                              std::size_t /*parameters*/, const Deadline& /*deadline*/) const {}

  /// Has the server roll back if the client says nothing for this long, as when it is frozen.
  virtual void limit_silence(Connection& /*connection*/, Duration /*limit*/,
                             const Deadline& /*deadline*/) const {}
  /// Makes a statement that waits this long for a lock fail, with an error for `is_lock_timeout`.
  virtual void limit_lock_waits(Connection& /*connection*/, Duration /*limit*/,
                                const Deadline& /*deadline*/) const {}
  virtual bool is_lock_timeout(const Error& /*error*/) const { return false; }

  /// A name by which `has_committed` can later ask after the open transaction; empty if the
  /// database has none.
  virtual std::string transaction_name(Connection& /*connection*/,
                                       const Deadline& /*deadline*/) const {
    return {};
  }
  /// Needs no transaction. Empty if the database cannot tell, as after its restart. Throws
  /// `transient` while the named transaction is still open.
  virtual std::optional<bool> has_committed(Connection& /*connection*/, const std::string& /*name*/,
                                            const Deadline& /*deadline*/) const {
    return std::nullopt;
  }

  /// Needs no transaction. A cheap text that changes whenever `Dialect::storage` of these
  /// relations, or what `Dialect::tables_beneath` gives for one of them, would; empty if the
  /// database has none.
  virtual std::string storage_stamp(Connection& /*connection*/,
                                    std::span<const std::int64_t> /*relations*/,
                                    const Deadline& /*deadline*/) const {
    return {};
  }

  /// If not, a write transaction locks everything, and FOR UPDATE is left out of a poll.
  virtual bool has_row_locks() const { return false; }
  /// Whether going back to a savepoint lets in those who wait for the rows changed since.
  virtual bool undo_frees_locks() const { return false; }

  /// Whether it has procedural blocks; if not, the two calls below are never made.
  virtual bool has_blocks() const { return false; }
  /// Runs a block that starts with BEGIN or DECLARE, with one bound value between each two pieces.
  virtual void run_block(Connection& /*connection*/, std::span<const std::string> /*pieces*/,
                         const Tuple& /*values*/, const Deadline& /*deadline*/) const {}
  /// Whether `changes_so_far` knows anything.
  virtual bool counts_changes() const { return has_blocks(); }
  /// A count for each table that rises with every row that this session updates or deletes there.
  virtual std::map<std::string, std::int64_t> changes_so_far(Connection& /*connection*/,
                                                             const Deadline& /*deadline*/) const {
    return {};
  }
};

}  // namespace rowcall::db
