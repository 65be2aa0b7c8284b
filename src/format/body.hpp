#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/field.hpp"
#include "core/page.hpp"
#include "format/options.hpp"

namespace rowcall::format {

struct Origin;
namespace avro {
class Registry;
}

/// One record of the flow's output, with the row that it was made from.
struct Record {
  const Page& page;
  std::size_t number;
  const Page& rows;
  std::size_t row;
  /// That of its own message.
  Hash id;

  Value operator[](const Field& field) const { return field.get(page, number, rows, row); }
};

/// What is the same in every message of a format.
struct Frame {
  std::string content_type;
  std::string action;
  /// These stand before, between and after the records of one message.
  std::string opening;
  std::string separator;
  std::string closing;
};

/// Writes records with certain columns in one format. Making one throws `bad_setup` if the format
/// cannot hold those columns.
class Body {
 public:
  explicit Body(Frame frame) : frame_(std::move(frame)) {}
  virtual ~Body() = default;

  const Frame& frame() const { return frame_; }

  /// The size of the values that `write` would write.
  virtual std::size_t least_bytes(const Record& record) const;

  /// Starts a message. `topic` is its own, or empty; it may be a view of `out`.
  virtual void open(Bytes& out, std::string_view /*topic*/, const Origin& /*origin*/) {
    out.append(frame_.opening);
  }

  /// Throws `bad_data` that names the column, with `out` half written.
  virtual void write(Bytes& out, const Record& record) = 0;

 private:
  Frame frame_;
};

/// `registry` is null unless the options name one. It and the options must outlive the body.
std::unique_ptr<Body> make_body(const Options& options, const Columns& records, const Columns& rows,
                                avro::Registry* registry);

/// Whether these are the columns of an events source.
bool are_events(const Columns& rows);

/// The columns that are part of a message.
std::span<const Column> visible(const Columns& columns);

/// Throws `bad_setup` if a visible column's name is not UTF-8 or not its own, at any depth.
void require_usable_names(const Columns& columns);

}  // namespace rowcall::format
