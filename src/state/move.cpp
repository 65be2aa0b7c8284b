#include "state/move.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "state/copying.hpp"
#include "state/sqlite_file.hpp"
#include "state/sqlite_store.hpp"

// While a move is under way, the folder has the facts `moved_to`, which closes it, and `move`, a
// ticket. The shared state gets the ticket along with the copy, so a second try can tell whether
// the first one committed.

namespace rowcall::state {
namespace {

std::map<std::string, std::string> facts_of(Sql& sql) {
  std::map<std::string, std::string> facts;
  sql.run("SELECT name, value FROM facts", {},
          [&](const Row& row) { facts[row.text(0)] = row.text(1); });
  sql.wait();
  return facts;
}

void set_fact(Sql& sql, std::string_view name, const std::string& value) {
  sql.run("INSERT INTO facts VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
          {name, value});
}

void require_unused(Sql& target, const Location& to) {
  std::int64_t used = 0;
  target.run(
      "SELECT EXISTS (SELECT FROM sources) OR EXISTS (SELECT FROM documents) OR "
      "EXISTS (SELECT FROM instances WHERE expires > now())",
      {}, into(used));
  target.run("DELETE FROM shelves");
  target.wait();
  if (used == 0) return;
  throw Error(ErrorKind::bad_setup,
              fmt::format("There is a state in {} already, so nothing was moved. Use another "
                          "database, or stop its instances and drop its schema rowcall_state.",
                          to.name()));
}

/// So that no number is given twice, even that of a dead letter which has gone.
void copy_serials(Sql& from, Sql& to) {
  from.run("SELECT name, seq FROM sqlite_sequence WHERE seq > 0", {}, [&](const Row& row) {
    const std::string table = row.text(0);
    const std::string_view column = table == "sources" ? "id" : "number";
    to.run("SELECT setval(pg_get_serial_sequence($1, $2), $3)", {table, column, row.number(1)});
  });
}

}  // namespace

void move_state(const Location& from, const Location& to) {
  const std::filesystem::path file = from.folder() / store_file_name;
  if (!exists(file)) throw UsageError(fmt::format("There is no state in {}.", from.name()));
  const std::shared_ptr<Backend> folder = sqlite_file(file, Access::move);
  std::map<std::string, std::string> facts;
  folder->read([&](Sql& sql) { facts = facts_of(sql); });
  bool is_closed = facts.contains("moved_to");
  if (is_closed && (!facts.contains("move") || facts["moved_to"] != to.name()))
    throw moved_away(file, facts["moved_to"]);
  const std::string ticket =
      is_closed ? facts["move"] : std::to_string(calendar_now().time_since_epoch().count());

  try {
    to.open()->backend()->write([&](Sql& target) {
      target.run("LOCK TABLE facts, instances, sources, shelves IN EXCLUSIVE MODE");
      if (facts_of(target)["move"] == ticket) return;
      require_unused(target, to);
      folder->read([&](Sql& origin) {
        copy_state(origin, target, Portion::whole);
        copy_serials(origin, target);
      });
      set_fact(target, "move", ticket);
      target.wait();
      folder->write([&](Sql& origin) {
        set_fact(origin, "move", ticket);
        set_fact(origin, "moved_to", to.name());
      });
      is_closed = true;
    });
  } catch (const Error& error) {
    if (!is_closed) throw;
    throw Error(error.kind(),
                fmt::format("{} The folder is closed, but the move may not have been saved. Run "
                            "this command again.",
                            error.what()));
  }
  folder->write([](Sql& origin) { origin.run("DELETE FROM facts WHERE name = 'move'"); });
}

}  // namespace rowcall::state
