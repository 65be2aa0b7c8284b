#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "sink/sql/options.hpp"

namespace rowcall::sink::sql {

/// All that decides which statement a record needs.
struct Shape {
  /// As `Options::tables` has it.
  std::string object;
  bool deletes = false;
  /// Its values come out of JSON with no types, so binary ones are still in Base64.
  bool is_untyped = false;
  /// The fields that it has.
  std::vector<std::string> names;

  auto operator<=>(const Shape&) const = default;
};

/// Takes records apart into what is to be written of them: for a statement its parameters, for the
/// upsert of an event its object's fields, and otherwise the record's own.
class Fields {
 public:
  /// Throws `bad_setup` if such records do not suit the options. The first two must outlive it.
  Fields(const Options& options, const Columns& records, std::span<const std::string> parameters);

  /// The shapes of records that lack no field, as far as their columns tell.
  std::vector<Shape> usual_shapes() const;

  /// Gives whether its shape differs from that of the last one. Throws `bad_data`.
  bool read(const Page& records, std::size_t record, bool is_delete);
  const Shape& shape() const { return shape_; }
  /// The value of each of the shape's names.
  Value value(std::size_t field) const { return values_.at(field, 0); }

 private:
  void read_event(const Page& records, std::size_t record);
  void add(std::string_view name, Value value);
  template <typename Part, typename Given>
  void set(Part& part, const Given& given);

  const Options& options_;
  const Columns& columns_;
  std::vector<Field> parameters_;
  bool unwraps_ = false;

  Shape shape_;
  bool changed_ = true;
  Page values_{Columns(1)};
  std::string restored_;
};

}  // namespace rowcall::sink::sql
