#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/events/event_statement.hpp"
#include "source/events/event_table.hpp"
#include "source/marking/transaction.hpp"

namespace rowcall::source {

/// Records what became of events. What changes them runs inside a transaction.
class EventMarks {
 public:
  /// Throws UsageError for settings that cannot work together.
  static void validate(const Settings& events, const db::Dialect& dialect);

  /// Throws `bad_setup` if the database refuses a statement.
  EventMarks(const Settings& events, const Access& access);

  /// Throws `bad_setup` if the login is known to lack a right for the marks.
  void require_rights(const Access& access) const;

  bool has_own_statements() const { return update_ || delete_; }

  /// Deletes, marks or archives them.
  void finish(std::span<const Event> events, const Access& access) const;
  /// Marks them as failed, each with its reason.
  void fail(std::span<const Event> events, std::vector<std::string> reasons,
            const Transaction& transaction, const Deadline& deadline) const;
  /// Makes a failed event new again. Gives false if it is known to be gone.
  bool set_back(const Event& event, const Access& access) const;

  /// Deletes or archives some events that are marked as processed. Gives whether more may be left.
  bool sweep(const Access& access) const;

 private:
  bool marks_by_statement() const { return update_ && update_->takes_status(); }
  std::string archiving(const Access& access) const;
  void write_failures(std::span<const Event> events, std::span<const std::string> comments,
                      const Access& access) const;

  const Settings& events_;
  std::optional<EventStatement> update_;
  std::optional<EventStatement> delete_;
  std::optional<EventTable> table_;
  /// Each takes a list of ids.
  std::vector<std::string> finishing_;
  /// Takes the id, then the comment if there is a column for it.
  std::string failing_;
  /// In characters; 0 if there is no limit.
  int comment_length_ = 100;
};

}  // namespace rowcall::source
