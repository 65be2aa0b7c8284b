#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "format/addresser.hpp"
#include "format/body.hpp"
#include "format/encoder.hpp"

namespace rowcall::format {

/// Makes the batch for one page that has records, row by row: a row gives all its messages or
/// none. Use it once. Whatever it is given must outlive it.
class BatchBuilder {
 public:
  BatchBuilder(Batch& batch, const Records& records, const Origin& origin, Body& body,
               Addresser& addresser);

  /// Each gives the rows that were left out.
  std::vector<Failure> build_per_row();
  std::vector<Failure> build_per_poll();

 private:
  /// Calls `add(first_record, end_record)` for each row, and takes back what it added to the batch
  /// if it throws `bad_data`.
  template <typename Add>
  std::vector<Failure> for_each_row(const Add& add);

  Record record_at(std::uint32_t number, std::uint32_t first_of_row) const;
  void write(const Record& record);

  Batch& batch_;
  const Records& records_;
  const Origin& origin_;
  Body& body_;
  const Frame& frame_;
  Addresser& addresser_;
};

}  // namespace rowcall::format
