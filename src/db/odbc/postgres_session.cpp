#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/json_view.hpp"
#include "core/text.hpp"
#include "db/adapter.hpp"
#include "db/odbc/postgres_types.hpp"
#include "db/odbc/result.hpp"
#include "db/odbc/session.hpp"
#include "db/postgres/rules.hpp"
#include "db/sql_lexer.hpp"
#include "db/sql_shape.hpp"

namespace rowcall::db::odbc {
namespace {

/// Follows domains and arrays down from a type's name.
constexpr const char* base_of_type = R"(
  WITH RECURSIVE chain (id, nested, step) AS (
    SELECT ?::text::regtype::oid, false, 0
    UNION ALL
    SELECT CASE WHEN typbasetype <> 0 THEN typbasetype ELSE typelem END, nested OR typbasetype = 0,
           step + 1
    FROM chain JOIN pg_catalog.pg_type t ON t.oid = id
    WHERE typbasetype <> 0 OR typoutput = 'array_out'::regproc)
  SELECT typname::text, nested, typdelim::text
  FROM chain JOIN pg_catalog.pg_type t ON t.oid = id ORDER BY step DESC LIMIT 1)";

/// They last for one transaction, so a pooler passes none of them on.
constexpr const char* local_settings =
    "; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex"
    "; SET LOCAL extra_float_digits = 3";

bool starts_statement(const Token& token) {
  return token.is_any({"select", "insert", "update", "delete", "merge", "values", "table"});
}

/// Whether it can stand in a WITH, and after PREPARE.
bool can_be_nested(const std::string& sql) {
  const std::vector<Token> tokens = lex(sql);
  return !tokens.empty() && (starts_statement(tokens[0]) || tokens[0].is_any({"with", "("}));
}

/// Selects `terms` from the result of `sql`, whose columns become `c0`, `c1` and so on. A WITH that
/// changes rows must stay outermost.
std::string selecting(const std::vector<std::string>& terms, const std::string& sql,
                      std::string_view mode) {
  std::vector<Token> tokens = lex(sql);
  while (tokens.back().is(";")) tokens.pop_back();
  const auto main = std::ranges::find_if(
      tokens, [](const Token& token) { return token.depth == 0 && starts_statement(token); });
  const bool splices = tokens[0].is("with") && main != tokens.end();
  std::vector<std::string> names;
  while (names.size() < terms.size()) names.push_back(fmt::format("c{}", names.size()));
  return fmt::format("{} rowcall_rows ({}) AS {}({}) SELECT {} FROM rowcall_rows",
                     splices ? std::string(text_between(tokens[0], main[-1])) + "," : "WITH",
                     join(names, ", "), mode,
                     text_between(splices ? *main : tokens[0], tokens.back()), join(terms, ", "));
}

class PostgresSession final : public Session {
 public:
  using Session::Session;

 private:
  /// What was found out about a statement with these columns.
  struct Shape {
    std::vector<Described> described;
    std::string sql;
    std::shared_ptr<const Layout> layout;
    std::vector<std::size_t> cursors;
  };

  /// The driver holds each result whole, so a long one is fetched from a cursor in pieces.
  class CursorRows final : public Rows {
   public:
    CursorRows(PostgresSession& session, Plan plan) : session_(session), layout_(plan.layout) {
      session_.start(
          {"DECLARE rowcall_cursor NO SCROLL CURSOR FOR " + plan.sql, std::move(plan.arguments)});
      next_piece();
    }
    ~CursorRows() override {
      piece_.reset();
      try {
        if (session_.in_transaction() && !failed_) session_.command("CLOSE rowcall_cursor");
      } catch (const std::exception&) {
        session_.link().mark_broken();
      }
    }

    Page fetch(const PageLimit& limit) override {
      Page page(layout_->columns);
      failed_ = true;
      while (piece_ && (page.empty() || !limit.reached_by(page))) {
        const std::size_t rows = page.size();
        const std::size_t bytes = page.bytes();
        piece_->fill(page, limit);
        rows_ += page.size() - rows;
        bytes_ += page.bytes() - bytes;
        if (!piece_->finished()) continue;
        piece_.reset();
        if (rows_ == asked_) next_piece();
      }
      failed_ = false;
      return page;
    }
    bool finished() const override { return !piece_; }

   private:
    void next_piece() {
      constexpr std::size_t first_rows = 32;
      constexpr std::size_t piece_bytes = std::size_t{2} << 20U;
      asked_ = rows_ == 0 ? first_rows : piece_bytes * rows_ / bytes_ + 1;
      rows_ = bytes_ = 0;
      piece_ = session_.start({fmt::format("FETCH {} FROM rowcall_cursor", asked_), {}, layout_});
    }

    PostgresSession& session_;
    std::shared_ptr<const Layout> layout_;
    std::unique_ptr<Result> piece_;
    /// Of the current piece.
    std::size_t asked_ = 0;
    std::size_t rows_ = 0;
    std::size_t bytes_ = 0;
    bool failed_ = false;
  };

  void set_up() override {}

  /// The portable dialects write `?`.
  char prefix() const { return link().vendor().dialect->placeholder(1).front(); }

  void enter(std::optional<Transaction> kind) override {
    const bool snapshot = kind && kind != Transaction::write;
    command(
        fmt::format("BEGIN ISOLATION LEVEL {}{}{}", snapshot ? "REPEATABLE READ" : "READ COMMITTED",
                    writes() ? fmt::format("; SELECT {}", postgres::durable_commit) : " READ ONLY",
                    local_settings));
  }

  /// COMMIT alone would roll a failed transaction back without a word.
  void leave(bool keep) override { command(keep ? "SELECT 1; COMMIT" : "ROLLBACK"); }

  Plan plan(const std::string& sql, const Page& parameters, bool wants_rows) override {
    forget_old_findings();
    cursors_.clear();
    Plan planned = with_markers(sql, prefix(), encoded(sql, parameters), link().who());
    planned.lay_out = [this](Query& query) { return uncast_layout(query, cursors_); };
    if (!wants_rows || !can_be_nested(sql)) return planned;
    const Shape& shape = shape_of(planned);
    planned.sql = shape.sql;
    planned.layout = shape.layout;
    cursors_ = shape.cursors;
    return planned;
  }

  Columns columns_of(const std::string& sql) override {
    const Columns columns = Session::columns_of(sql);
    return cursors_.empty() ? columns : Columns();
  }

  std::unique_ptr<Rows> stream(const std::string& sql, const Page& parameters) override {
    Plan planned = plan(sql, parameters, true);
    if (!writes() && planned.layout && cursors_.empty() && SqlShape::of(sql).is_select)
      return std::make_unique<CursorRows>(*this, std::move(planned));
    std::unique_ptr<Rows> result = start(std::move(planned));
    if (cursors_.empty() || !in_transaction()) return result;
    return start(
        plan(postgres::cursor_statement(std::move(result), cursors_, link().who()), {}, true));
  }

  /// A type can change in ways that the driver's description does not show.
  void forget_old_findings() {
    constexpr std::size_t most = 128;
    if (now() - forgot_at_ < std::chrono::seconds(10) &&
        shapes_.size() + parameter_types_.size() < most)
      return;
    forgot_at_ = now();
    shapes_.clear();
    parameter_types_.clear();
    types_.clear();
  }

  const PostgresType& type_named(std::string_view typed) {
    const std::string name(typed.substr(0, typed.find(" COLLATE ")));
    if (const auto known = types_.find(name); known != types_.end()) return known->second;
    const Page found = ask(base_of_type, {Datum::of_text(name)});
    return types_[name] = {std::string(found.at(0, 0).text), found.at(0, 1).text == "true",
                           found.at(0, 2).text.at(0)};
  }

  /// The planner reduces each term to a NULL, which EXPLAIN shows with its type. Nothing is run.
  std::vector<std::string> type_names(const Plan& planned, std::size_t width) {
    std::vector<std::string> terms;
    while (terms.size() < width)
      terms.push_back(fmt::format("CASE WHEN false THEN c{} END", terms.size()));
    const Page plans = ask("EXPLAIN (FORMAT JSON, VERBOSE, COSTS OFF) " +
                               selecting(terms, planned.sql, "MATERIALIZED "),
                           Tuple(planned.arguments.width()));
    const std::vector<std::string> path{"Plan", "Output"};
    std::vector<std::string> names =
        texts_of(json_member(texts_of(plans.at(0, 0)).at(0), path).value_or(Datum()).view());
    for (std::string& name : names) name.erase(0, std::string_view("NULL::").size());
    return names;
  }

  const Shape& shape_of(const Plan& planned) {
    Shape shape{.sql = planned.sql};
    {
      Query query(link());
      query.prepare(planned.sql);
      shape.described = describe_columns(query);
    }
    const auto known = shapes_.find(planned.sql);
    if (known != shapes_.end() && known->second.described == shape.described) return known->second;
    if (shape.described.empty()) return shapes_[planned.sql] = std::move(shape);

    const std::vector<std::string> names = type_names(planned, shape.described.size());
    Columns columns;
    std::vector<Field> fields;
    std::vector<std::string> terms;
    bool casts = false;
    for (const Described& described : shape.described) {
      const PostgresType& type = type_named(names.at(terms.size()));
      if (type.base == "refcursor") shape.cursors.push_back(terms.size());
      casts = casts || !type.cast().empty();
      terms.push_back(fmt::format("c{}{}", terms.size(), type.cast()));
      type.add_to(columns, fields, described);
    }
    if (casts) shape.sql = selecting(terms, planned.sql, "");
    shape.layout = std::make_shared<const Layout>(
        Layout{std::make_shared<const Columns>(std::move(columns)), std::move(fields)});
    return shapes_[planned.sql] = std::move(shape);
  }

  const std::vector<std::string>& parameter_types(const std::string& sql) {
    if (!parameter_types_.contains(sql)) {
      const Page found = ask(
          fmt::format("PREPARE rowcall_probe AS {}\n; SELECT unnest(parameter_types)::text FROM "
                      "pg_catalog.pg_prepared_statements WHERE name = 'rowcall_probe'; DEALLOCATE "
                      "rowcall_probe",
                      sql));
      parameter_types_[sql] = texts_of(found, 0);
    }
    return parameter_types_[sql];
  }

  /// Every value goes as a text, whose type the server infers. How it is written depends on that
  /// type only for JSON, which may stand for an array, and for a backslash in a bytea.
  Page encoded(const std::string& sql, const Page& parameters) {
    Page texts(parameters.shared_columns());
    for (std::size_t row = 0; row < parameters.size(); ++row) {
      for (std::size_t i = 0; i < parameters.width(); ++i) {
        const Value value = parameters.at(row, i);
        const bool depends = value.type == Type::json ||
                             (value.type == Type::text && value.text.find('\\') != value.text.npos);
        if (depends && prefix() == '$' && (parameter_types_.contains(sql) || can_be_nested(sql))) {
          const std::vector<std::string>& names = parameter_types(sql);
          require_parameters(names.size(), parameters.width(), link().who());
          type_named(names[i]).codec().encode(value, texts.arena());
        } else if (!value.is_null()) {
          postgres::Codec(value.type).encode(value, texts.arena());
        }
        texts.end_cell(value.is_null() ? Type::null : Type::text);
      }
    }
    return texts;
  }

  std::map<std::string, Shape> shapes_;
  std::map<std::string, std::vector<std::string>> parameter_types_;
  std::map<std::string, PostgresType> types_;
  Time forgot_at_ = now();
  /// The columns of the latest plan that name cursors.
  std::vector<std::size_t> cursors_;
};

}  // namespace

std::unique_ptr<Session> postgres_session(std::unique_ptr<Link> link) {
  return std::make_unique<PostgresSession>(std::move(link));
}

}  // namespace rowcall::db::odbc
