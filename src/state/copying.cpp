#include "state/copying.hpp"

#include <fmt/core.h>

#include <array>

namespace rowcall::state {
namespace {

struct CopiedTable {
  std::string_view name;
  /// A letter for each column: a number, text or bytes.
  std::string_view columns;
  bool is_history = false;
};

constexpr std::array<CopiedTable, 7> copied_tables{{
    {"sources", "ntbbbnbbnnn"},
    {"notes", "nnbb"},
    {"ledgers", "nb"},
    {"polls", "nnnnbb", true},
    {"dead_letters", "nnnntnnnbbbb", true},
    {"shelves", "tn"},
    {"documents", "tbnb"},
}};

void copy_table(Sql& from, Sql& to, const CopiedTable& table) {
  const std::size_t width = table.columns.size();
  std::string insert = fmt::format("INSERT INTO {} VALUES (", table.name);
  for (std::size_t i = 1; i <= width; ++i) insert += fmt::format("${}{}", i, i < width ? ',' : ')');
  std::vector<std::string> texts(width);
  from.run(fmt::format("SELECT * FROM {}", table.name), {}, [&](const Row& row) {
    std::vector<Parameter> values(width);
    for (int i = 0; i < std::ssize(values); ++i) {
      if (row.is_null(i)) continue;
      if (table.columns[i] == 'n') {
        values[i] = row.number(i);
      } else {
        const std::string_view text = texts[i] = row.text(i);
        values[i] = table.columns[i] == 't' ? Parameter(text) : Parameter(Blob{text});
      }
    }
    to.run(insert, values);
  });
  from.wait();
}

}  // namespace

void copy_state(Sql& from, Sql& to, Portion portion) {
  for (const CopiedTable& table : copied_tables) {
    if (portion == Portion::whole || !table.is_history) copy_table(from, to, table);
  }
}

}  // namespace rowcall::state
