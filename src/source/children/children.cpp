#include "source/children/children.hpp"

#include <algorithm>
#include <optional>

#include "source/children/branch.hpp"

namespace rowcall::source {
namespace {

const Setting& child_setting();

Setting children_map() {
  return {.name = "children",
          .kind = Setting::Kind::map,
          .help = "Rows of other tables that go into the message, each under its name here.",
          .each = child_setting};
}

const Setting& parent_column_setting() {
  static const Setting column{.name = "column", .help = "A column of the parent."};
  return column;
}

const Setting& child_setting() {
  using enum Setting::Kind;
  static const Setting child{
      .name = "child",
      .kind = group,
      .help = "A list of rows, or a single row, that is read with its parent.",
      .fields = {
          {.name = "table", .help = "The table or view.", .required = true},
          {.name = "match",
           .kind = map,
           .help = "Each column of the child, with the parent's column that it must equal. By "
                   "default the one foreign key between the two tables.",
           .each = parent_column_setting},
          {.name = "single",
           .kind = boolean,
           .help = "Gives one record or null, rather than a list. It is the default where `match` "
                   "comes from a foreign key of the parent."},
          {.name = "where", .kind = code, .help = "An SQL condition on the child's own columns."},
          {.name = "columns", .kind = names, .help = "The columns to send. By default all."},
          {.name = "order_by",
           .kind = names,
           .help = "The order of the list, as in `[made DESC, line_no]`. The primary key breaks "
                   "ties, and is the default."},
          children_map()}};
  return child;
}

class Family final : public Children {
 public:
  Family(Settings owner, const db::Table* table, Columns offered, const Access& access)
      : owner_(std::move(owner)), offered_(std::move(offered)), dialect_(access.dialect) {
    if (table != nullptr) table_ = *table;
    learn(access);
  }

  std::vector<std::string> matched_columns() const override {
    std::vector<std::string> names;
    for (const Relation& relation : relations_) {
      for (const Column& column : relation.match.key) names.push_back(column.name);
    }
    return names;
  }

  Columns columns(const Columns& parents) const override {
    return with_children(parents, relations_);
  }

  std::vector<std::string> cautions() const override {
    std::vector<std::string> cautions;
    for (const Branch& branch : branches_) branch.add_cautions(cautions);
    return cautions;
  }

  Families attach(const Page& parents, db::Connection& connection,
                  const Deadline& deadline) override {
    const Access access{connection, dialect_, deadline};
    const auto is_outdated = [&](const Relation& relation) { return relation.is_outdated(access); };
    if (!parents.empty() && std::ranges::any_of(relations_, is_outdated)) learn(access);
    Columns wanted = columns(parents.columns());
    if (!columns_ || *columns_ != wanted)
      columns_ = std::make_shared<const Columns>(std::move(wanted));

    Families families{Page(columns_)};
    for (Branch& branch : branches_) branch.begin(parents);
    // The caller's page may be full already, and children that add little should not split it.
    const std::size_t full = std::max(PageLimit().bytes, parents.bytes() + PageLimit().bytes / 2);
    bool is_full = false;
    for (std::uint32_t row = 0; row < parents.size() && !is_full; ++row) {
      try {
        add_family(families.page, parents, row, &access);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::bad_data) throw;
        families.page.truncate(row);
        add_family(families.page, parents, row, nullptr);
        families.failures.push_back({row, error.what()});
        // Finding that out was a page's worth of work.
        is_full = error.code() == Branch::too_large && most_bytes_ >= full;
      }
      is_full |= families.page.bytes() >= full;
    }
    for (Branch& branch : branches_) branch.end();
    return families;
  }

 private:
  void learn(const Access& access) {
    branches_.clear();
    relations_ = Relation::children_of(owner_, table_ ? &*table_ : nullptr, offered_, access);
    for (const Relation& relation : relations_) branches_.emplace_back(relation, access);
  }

  /// Without `access` the children are absent.
  void add_family(Page& page, const Page& parents, std::size_t row, const Access* access) {
    std::size_t column = 0;
    for (; column < parents.width() && !parents.columns()[column].hidden; ++column)
      page.add(parents.at(row, column));
    const Branch::Room room{most_bytes_, page.arena().size()};
    for (Branch& branch : branches_) {
      page.end_cell(access == nullptr                                ? Type::absent
                    : branch.write(page.arena(), row, room, *access) ? Type::json
                                                                     : Type::null);
    }
    for (; column < parents.width(); ++column) page.add(parents.at(row, column));
  }

  Settings owner_;
  std::size_t most_bytes_ = owner_["max_size"].integer();
  std::optional<db::Table> table_;
  Columns offered_;
  const db::Dialect& dialect_;
  std::vector<Relation> relations_;
  std::vector<Branch> branches_;
  /// Of the last page. Later stages set themselves up anew when this pointer changes.
  std::shared_ptr<const Columns> columns_;
};

}  // namespace

std::vector<Setting> children_settings() {
  return {children_map(),
          {.name = "max_size",
           .kind = Setting::Kind::size,
           .help = "The most that one parent's children, or one event's object, may take as JSON. "
                   "A larger one is parked.",
           .fallback = "16MB",
           .least = 1,
           .most = std::int64_t{256} << 20U}};
}

bool lacks_children(const Page& page, std::size_t row) {
  for (std::size_t column = 0; column < page.width(); ++column) {
    if (page.at(row, column).type == Type::absent) return true;
  }
  return false;
}

std::unique_ptr<Children> Children::open(const Settings& owner, const db::Table* table,
                                         const Columns& columns, db::Connection& connection,
                                         const db::Dialect& dialect, const Deadline& deadline) {
  if (owner["children"].children.empty()) return nullptr;
  return std::make_unique<Family>(owner, table, columns, Access{connection, dialect, deadline});
}

}  // namespace rowcall::source
