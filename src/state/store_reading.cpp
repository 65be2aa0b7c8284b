#include <fmt/core.h>

#include "state/backend.hpp"
#include "state/store.hpp"
#include "state/tally_packing.hpp"

namespace rowcall::state {
namespace {

std::optional<std::string> optional_text(const Row& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional(row.text(column));
}

/// Of the source `only`, or of all.
std::map<std::string, Summary> read_summaries(Backend& backend, const std::string* only,
                                              std::int64_t recent_polls) {
  std::map<std::string, Summary> found;
  const auto read_source = [&](const Row& row) {
    found[row.text(0)] = {
        .name = row.text(0),
        .identity = row.text(1),
        .read_up_to = optional_text(row, 2),
        .switched_on = row.is_null(3) ? std::nullopt : std::optional(row.number(3) != 0),
        .status = row.text(4),
        .tally = unpack_tally(row.text(5)),
        .dead_letters = row.number(6),
        .dead_letter_bytes = row.number(7)};
  };
  const auto read_poll = [&](const Row& row) {
    found[row.text(0)].recent_polls.push_back({Time(Duration(row.number(1))),
                                               Duration(row.number(2)), unpack_tally(row.text(3)),
                                               row.text(4)});
  };
  const std::string_view chosen = only != nullptr ? "name = $1" : "name <> $1";
  const std::string_view name = only != nullptr ? std::string_view(*only) : "";
  backend.read([&](Sql& sql) {
    sql.run(fmt::format("SELECT name, identity, read_up_to, switched_on, status, tally, "
                        "dead_letters, dead_letter_bytes FROM sources WHERE {}",
                        chosen),
            {name}, read_source);
    if (recent_polls == 0) return;
    // CROSS JOIN keeps SQLite from reading every poll.
    sql.run(
        fmt::format("SELECT name, started, took, p.tally, error FROM sources s CROSS JOIN polls "
                    "p WHERE {} AND source = id AND number > s.polls - $2 AND number <= "
                    "s.polls ORDER BY number DESC",
                    chosen),
        {name, recent_polls}, read_poll);
  });
  return found;
}

}  // namespace

Summary Store::summary(const std::string& source, int recent_polls) {
  auto found = read_summaries(*backend_, &source, recent_polls);
  return found.empty() ? Summary{.name = source} : std::move(found.begin()->second);
}

std::map<std::string, Summary> Store::summaries(int recent_polls) {
  return read_summaries(*backend_, nullptr, recent_polls);
}

std::vector<PollRecord> Store::polls(const std::string& source, int most) {
  return summary(source, most).recent_polls;
}

std::vector<std::string> Store::sources_of(const std::string& identity) {
  std::vector<std::string> names;
  backend_->read([&](Sql& sql) {
    sql.run("SELECT name FROM sources WHERE instr(identity, $1) > 0 ORDER BY id", {Blob{identity}},
            [&](const Row& row) { names.push_back(row.text(0)); });
  });
  return names;
}

Progress Store::progress(const std::string& source) {
  Progress saved;
  backend_->read([&](Sql& sql) {
    sql.run("SELECT identity, position, read_up_to FROM sources WHERE name = $1", {source},
            [&](const Row& row) { saved = {row.text(0), row.text(1), optional_text(row, 2)}; });
    sql.run("SELECT key, head FROM notes JOIN sources ON id = source WHERE name = $1", {source},
            [&](const Row& row) { saved.notes[row.number(0)] = Note{row.text(1)}; });
  });
  return saved;
}

std::string Store::note_body(const std::string& source, std::int64_t key) {
  std::optional<std::string> body;
  backend_->read([&](Sql& sql) {
    sql.run("SELECT body FROM notes JOIN sources ON id = source WHERE name = $1 AND key = $2",
            {source, key}, [&](const Row& row) { body = row.text(0); });
  });
  if (!body) throw Error(ErrorKind::transient, "The state changed while it was being read.");
  return std::move(*body);
}

std::string Store::ledger(const std::string& source) {
  std::string settled;
  backend_->read([&](Sql& sql) {
    sql.run("SELECT settled FROM ledgers JOIN sources ON id = source WHERE name = $1", {source},
            [&](const Row& row) { settled = row.text(0); });
  });
  return settled;
}

std::vector<DeadLetter> Store::dead_letters(const std::string& source, std::int64_t after) {
  constexpr std::int64_t most_bytes = std::int64_t{2} << 20U;
  std::vector<DeadLetter> letters;
  const auto read_letter = [&](const Row& row) {
    letters.push_back({row.number(0),
                       Hash{std::uint64_t(row.number(1)), std::uint64_t(row.number(2))},
                       row.text(3), Time(Duration(row.number(4))), row.text(5), row.text(6),
                       row.text(7), row.text(8)});
  };
  backend_->read([&](Sql& sql) {
    sql.run(R"sql(
      WITH page AS (
        SELECT number, bytes FROM dead_letters
        WHERE source = (SELECT id FROM sources WHERE name = $1) AND number > $2
        ORDER BY number LIMIT 1000),
      running AS (SELECT number, sum(bytes) OVER (ORDER BY number) - bytes AS earlier FROM page)
      SELECT number, id_high, id_low, sink, parked_at, reason, reference, locator, content
      FROM dead_letters WHERE number IN (SELECT number FROM running WHERE earlier < $3)
      ORDER BY number)sql",
            {source, after, most_bytes}, read_letter);
  });
  return letters;
}

}  // namespace rowcall::state
