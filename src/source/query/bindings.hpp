#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "source/source.hpp"

namespace rowcall::source {

/// A row that every sink has settled.
struct Target {
  std::uint32_t receipt = 0;
  std::uint32_t row = 0;
  /// The last record that the flow made of it.
  std::optional<std::uint32_t> record;
  /// Why it was parked; null if it was delivered or filtered out.
  const std::string* failure = nullptr;
  /// It was parked without its children, so the database has the only whole copy.
  bool incomplete = false;
};

/// All rows of the receipts, in order. The receipts must outlive them.
std::vector<Target> targets_of(std::span<const Receipt> receipts);

/// Where a parameter gets its value.
class Binding {
 public:
  /// `bind` is the source's setting of that name.
  Binding(const std::string& parameter, const Settings& bind);

  /// Throws `bad_setup` if neither the records nor the rows have its field. `user` is the
  /// statement.
  void check(const Columns& rows, const Columns& records, std::string_view user) const;

  /// Its value for each target, as a page of one column. A field that a record lacks is NULL.
  Page values(std::span<const Receipt> receipts, std::span<const Target> targets,
              std::string_view user) const;

  /// Whether its value is what a sink answered.
  bool is_answer() const {
    return from_ == From::offset || from_ == From::partition || from_ == From::status;
  }

  /// The polled row's own column of the field's name, whatever the flow made of it.
  std::optional<std::size_t> column_in(const Columns& rows) const {
    return find_column(rows, field_);
  }

 private:
  enum class From : std::uint8_t { field, row, offset, partition, status, reason };

  std::string parameter_;
  std::string field_;
  From from_ = From::field;
};

}  // namespace rowcall::source
