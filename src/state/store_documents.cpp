#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "state/backend.hpp"
#include "state/store.hpp"

namespace rowcall::state {
namespace {

Document document_in(const Row& row) { return {row.text(0), row.text(1), row.number(2)}; }

/// Locks the shelves, in the same order for everyone, and gives their versions.
ShelfVersions lock_shelves(Sql& sql, const std::vector<Edit>& edits, ShelfVersions shelves) {
  for (const Edit& edit : edits) shelves[edit.shelf];
  for (auto& [shelf, version] : shelves) {
    sql.run(
        "INSERT INTO shelves VALUES ($1, 0) ON CONFLICT (name) DO UPDATE "
        "SET version = shelves.version RETURNING version",
        {shelf}, into(version));
  }
  sql.wait();
  return shelves;
}

bool versions_hold(Sql& sql, const std::vector<Edit>& edits) {
  std::vector<std::int64_t> found(edits.size());
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (!edits[i].if_version) continue;
    sql.run("SELECT version FROM documents WHERE shelf = $1 AND key = $2",
            {edits[i].shelf, Blob{edits[i].key}}, into(found[i]));
  }
  sql.wait();
  return std::ranges::equal(edits, found, [](const Edit& edit, std::int64_t version) {
    return edit.if_version.value_or(0) == version;
  });
}

void apply_edit(Sql& sql, const Edit& edit, std::int64_t version) {
  if (edit.value) {
    sql.run(
        "INSERT INTO documents VALUES ($1, $2, $3, $4) ON CONFLICT (shelf, key) DO UPDATE "
        "SET version = excluded.version, value = excluded.value",
        {edit.shelf, Blob{edit.key}, version, Blob{*edit.value}});
  } else {
    sql.run("DELETE FROM documents WHERE shelf = $1 AND key = $2", {edit.shelf, Blob{edit.key}});
  }
}

}  // namespace

std::optional<Document> Store::document(const std::string& shelf, const std::string& key) {
  std::optional<Document> found;
  backend_->read([&](Sql& sql) {
    sql.run("SELECT key, value, version FROM documents WHERE shelf = $1 AND key = $2",
            {shelf, Blob{key}}, [&](const Row& row) { found = document_in(row); });
  });
  return found;
}

std::vector<Document> Store::documents(const std::string& shelf, const Listing& listing) {
  const std::string statement = fmt::format(
      "SELECT key, value, version FROM documents WHERE shelf = $1 AND key {} $2 ORDER BY key {} "
      "LIMIT $3",
      listing.backwards && !listing.after.empty() ? '<' : '>', listing.backwards ? "DESC" : "ASC");
  std::vector<Document> found;
  backend_->read([&](Sql& sql) {
    sql.run(statement, {shelf, Blob{listing.after}, listing.most},
            [&](const Row& row) { found.push_back(document_in(row)); });
  });
  return found;
}

bool Store::edit(const std::vector<Edit>& edits, const ShelfVersions& if_shelves) {
  for (const Edit& edit : edits) {
    if (!edit.key.empty() && edit.key.size() <= longest_key) continue;
    throw UsageError(fmt::format("A name in the state's {} must have 1 to {} bytes, not {}.",
                                 edit.shelf, longest_key, edit.key.size()));
  }
  bool made = false;
  backend_->write([&](Sql& sql) {
    const ShelfVersions before = lock_shelves(sql, edits, if_shelves);
    made = std::ranges::includes(before, if_shelves) && versions_hold(sql, edits);
    if (!made) return;
    ShelfVersions after;
    for (const Edit& edit : edits)
      apply_edit(sql, edit, after[edit.shelf] = before.at(edit.shelf) + 1);
    for (const auto& [shelf, version] : after)
      sql.run("UPDATE shelves SET version = $2 WHERE name = $1", {shelf, version});
  });
  return made;
}

ShelfVersions Store::shelf_versions() {
  ShelfVersions versions;
  backend_->read([&](Sql& sql) {
    sql.run("SELECT name, version FROM shelves WHERE version > 0", {},
            [&](const Row& row) { versions[row.text(0)] = row.number(1); });
  });
  return versions;
}

}  // namespace rowcall::state
