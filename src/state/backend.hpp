#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The little that the state asks of SQLite and of PostgreSQL. Its statements are written once, in
// the SQL that both speak, with the parameters $1, $2 and so on.

namespace rowcall::state {

/// Any bytes. Only names are stored as text, which PostgreSQL holds to an encoding.
struct Blob {
  std::string_view bytes;
};

using Parameter = std::variant<std::monostate, std::int64_t, std::string_view, Blob>;

class Row {
 public:
  virtual ~Row() = default;

  virtual bool is_null(int column) const = 0;
  virtual std::int64_t number(int column) const = 0;
  /// Of a column of text or of bytes.
  virtual std::string text(int column) const = 0;
};

/// A transaction. Its statements run in order, but may be held back to share one round trip.
class Sql {
 public:
  using Reader = std::function<void(const Row&)>;

  virtual ~Sql() = default;

  /// `read` is given each row by the next `wait` or by the commit, and must run no statement.
  virtual void run(std::string_view statement, const std::vector<Parameter>& parameters = {},
                   Reader read = {}) = 0;
  virtual void wait() = 0;
};

/// A reader that keeps the first column in `number`, which must outlive the transaction.
inline Sql::Reader into(std::int64_t& number) {
  return [&number](const Row& row) { number = row.number(0); };
}

/// Safe for threads. Every call throws Error.
class Backend {
 public:
  using Work = std::function<void(Sql&)>;

  virtual ~Backend() = default;

  /// Runs `work` on one snapshot.
  virtual void read(const Work& work) = 0;
  /// Runs `work` and commits it to disk, unless it throws.
  virtual void write(const Work& work) = 0;
  /// As `Store::check_lease`.
  virtual void check_lease() const {}
};

}  // namespace rowcall::state
