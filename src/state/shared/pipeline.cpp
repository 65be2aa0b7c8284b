#include "state/shared/pipeline.hpp"

#include <fmt/format.h>

#include <span>

namespace rowcall::state {
namespace {

/// In PostgreSQL's binary format.
class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  bool is_null(int column) const override { return PQgetisnull(result_, row_, column) != 0; }
  std::int64_t number(int column) const override {
    std::uint64_t bits = 0;
    for (const char byte : text(column)) bits = (bits << 8U) | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(bits);
  }
  std::string text(int column) const override {
    return {PQgetvalue(result_, row_, column),
            static_cast<std::size_t>(PQgetlength(result_, row_, column))};
  }

 private:
  const PGresult* result_;
  int row_;
};

struct Speller {
  std::string operator()(std::monostate /*null*/) const { return {}; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(std::string_view text) const { return std::string(text); }
  std::string operator()(Blob blob) const {
    return fmt::format("\\x{:02x}", fmt::join(std::as_bytes(std::span(blob.bytes)), ""));
  }
};

}  // namespace

void Pipeline::run(std::string_view statement, const std::vector<Parameter>& parameters,
                   Reader read) {
  constexpr std::size_t most_statements = 1000;
  constexpr std::size_t most_bytes = std::size_t{2} << 20U;
  if (readers_.size() >= most_statements || bytes_ >= most_bytes) wait();
  std::vector<std::string> texts(parameters.size());
  std::vector<const char*> arguments(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    texts[i] = std::visit(Speller{}, parameters[i]);
    if (!std::holds_alternative<std::monostate>(parameters[i])) arguments[i] = texts[i].c_str();
    bytes_ += texts[i].size();
  }
  wire_.send(std::string(statement), arguments, true);
  readers_.push_back(std::move(read));
}

void Pipeline::wait() {
  if (readers_.empty()) return;
  wire_.send_sync();
  for (const Reader& read : std::exchange(readers_, {})) {
    const db::postgres::Result result = wire_.next({});
    for (int row = 0; read && row < PQntuples(result.get()); ++row)
      read(PostgresRow(result.get(), row));
  }
  wire_.finish({});
  bytes_ = 0;
}

}  // namespace rowcall::state
