#include "state/shared/errand.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"

namespace rowcall::state {

Errand::Errand(Backend& database, std::int64_t instance, const std::string& request)
    : database_(database) {
  database_.write([&](Sql& sql) {
    // Those of askers that were killed.
    sql.run(
        "DELETE FROM errands WHERE (answer IS NOT NULL OR owner IS NULL) AND "
        "touched < now() - interval '1 minute'");
    sql.run(
        "INSERT INTO errands (owner, request) SELECT id, $2 FROM instances WHERE id = $1 "
        "FOR KEY SHARE RETURNING id",
        {instance, Blob{request}}, into(id_));
  });
}

Errand::~Errand() {
  try {
    withdraw();
  } catch (const Error&) {
    return;
  }
}

bool Errand::withdraw() {
  if (id_ == 0) return false;
  std::int64_t taken = 1;
  database_.write([&, id = std::exchange(id_, 0)](Sql& sql) {
    sql.run("DELETE FROM errands WHERE id = $1 RETURNING taken", {id}, into(taken));
  });
  return taken != 0;
}

std::optional<std::string> Errand::await(const Deadline& deadline) {
  using std::chrono::milliseconds;
  for (const Time since = now(); id_ != 0;) {
    std::optional<std::string> answer;
    bool is_alive = false;
    database_.read([&](Sql& sql) {
      sql.run(
          "SELECT answer, expires > now() FROM errands e LEFT JOIN instances i ON i.id = owner "
          "WHERE e.id = $1",
          {id_}, [&](const Row& row) {
            if (!row.is_null(0)) answer = row.text(0);
            is_alive = row.number(1) != 0;
          });
    });
    if (answer) return answer;
    if (!is_alive) break;
    deadline.check("The instance that has the source");
    deadline.sleep(std::clamp<Duration>((now() - since) / 8, milliseconds(25), milliseconds(250)));
  }
  if (!withdraw()) return std::nullopt;
  throw Error(ErrorKind::transient,
              "The instance that had the source went away before it answered. See in the status "
              "whether this was done.");
}

std::map<std::int64_t, std::string> take_errands(Backend& database, std::int64_t instance) {
  std::map<std::int64_t, std::string> taken;
  database.write([&](Sql& sql) {
    sql.run(
        "UPDATE errands SET taken = true WHERE owner = $1 AND answer IS NULL RETURNING id, request",
        {instance}, [&](const Row& row) { taken[row.number(0)] = row.text(1); });
  });
  return taken;
}

void answer_errand(Backend& database, std::int64_t id, const std::string& answer) {
  database.write([&](Sql& sql) {
    sql.run("UPDATE errands SET answer = $2, touched = now() WHERE id = $1", {id, Blob{answer}});
  });
}

}  // namespace rowcall::state
