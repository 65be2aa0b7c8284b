#include "db/odbc/plan.hpp"

#include <algorithm>
#include <vector>

#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/sql_lexer.hpp"

namespace rowcall::db::odbc {

Plan with_markers(const std::string& sql, char prefix, const Page& parameters,
                  std::string_view who) {
  std::string marked;
  std::vector<std::size_t> order;
  std::size_t copied = 0;
  std::size_t highest = 0;
  for (const Token& token : lex(sql)) {
    if (token.text == "?" && prefix != '?') {
      throw Error(ErrorKind::bad_setup,
                  "ODBC takes every ? for a parameter. Use a function, such as jsonb_exists, in "
                  "place of an operator with a question mark.");
    }
    if (token.text != std::string_view(&prefix, 1)) continue;
    const std::size_t at = token.text.data() - sql.data();
    const std::size_t end = std::min(sql.find_first_not_of("0123456789", at + 1), sql.size());
    const auto number =
        parse_number<std::size_t>(std::string_view(sql).substr(at + 1, end - at - 1));
    order.push_back(std::max<std::size_t>(number.value_or(highest + 1), 1) - 1);
    highest = std::max(highest, order.back() + 1);
    marked.append(sql, copied, at - copied).append("?");
    copied = end;
  }
  marked.append(sql, copied);
  // With no row there is nothing to bind, as when a statement is only described.
  if (parameters.empty()) return {marked, Page(Columns(order.size()))};
  require_parameters(highest, parameters.width(), who);
  return {marked, parameters.pick(order, std::make_shared<const Columns>(order.size()))};
}

}  // namespace rowcall::db::odbc
