#pragma once

#include <string>
#include <vector>

#include "core/page.hpp"
#include "format/avro/layout.hpp"

namespace rowcall::format::avro {

/// Writes rows in Avro's binary encoding. Each value takes the first branch that holds it exactly.
class RecordWriter {
 public:
  explicit RecordWriter(std::vector<Slot> slots) : slots_(std::move(slots)) {}

  /// Throws `bad_data` that names the column, with `out` half written.
  void write(Bytes& out, const Page& page, std::size_t row);

 private:
  void write_field(Bytes& out, const Slot& slot, Value value);
  /// Gives false, with `out` half written, if the branch cannot hold the value.
  bool write_as(Branch branch, Bytes& out, const Slot& slot, Value value);
  bool write_record(Bytes& out, const Slot& slot, Value value);
  bool write_records(Bytes& out, const Slot& slot, Value value);

  std::vector<Slot> slots_;
  std::string restored_;
};

}  // namespace rowcall::format::avro
