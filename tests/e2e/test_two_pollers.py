"""Two pollers with states of their own and one query never take the same row."""

import signal
import time
from types import SimpleNamespace

import pytest

from harness import OWNER, Reply, wait_until
from queries import MARK, POLL, add_jobs, configure, drain_with_a_rival, pending, posted

WAITING = {
    "postgres": "SELECT count(*) FROM pg_locks WHERE NOT granted",
    "mariadb": """
        SELECT variable_value + 0 FROM information_schema.global_status
        WHERE variable_name = 'INNODB_ROW_LOCK_CURRENT_WAITS'""",
}


@pytest.mark.parametrize("server", ["pg", "maria"])
@pytest.mark.parametrize("lock", ["", "FOR UPDATE", "FOR UPDATE SKIP LOCKED"])
def test_the_rows_in_one_pollers_hands_are_not_the_others(
    rowcall, receiver, tmp_path, request, server, lock
):
    db = request.getfixturevalue(server)
    db.execute("CREATE TABLE job (id integer PRIMARY KEY, name text, done integer DEFAULT 0)")
    db.execute("INSERT INTO job (id) VALUES " + ", ".join(f"({n})" for n in range(1, 251)))
    query = {"poll": f"{POLL} LIMIT 100 {lock}", "after_row": MARK}

    def answer_once_they_have_met(message):
        if message is receiver.requests[0]:
            wait_until(lambda: len(receiver.requests) > 1 or watcher.value(WAITING[db.kind]))
        return Reply()

    watcher = db.connect()
    receiver.respond = answer_once_they_have_met
    drain_with_a_rival(rowcall, tmp_path / "other", db, query, receiver)
    assert sorted(posted(receiver)) == list(range(1, 251))


def test_a_stop_lets_the_marks_finish(rowcall, pg):
    add_jobs(pg, 3)
    pg.execute("CREATE TABLE gate (is_open boolean)")
    pg.execute("""
        CREATE FUNCTION await_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          WHILE NOT EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.01); END LOOP;
          RETURN NEW;
        END $$""")
    pg.execute(
        "CREATE TRIGGER slow BEFORE UPDATE ON job FOR EACH ROW EXECUTE FUNCTION await_gate()"
    )
    configure(rowcall, pg, {"poll": f"{POLL} FOR UPDATE", "after_row": MARK})
    running = rowcall.start()
    asleep = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
    wait_until(lambda: pg.query(asleep, [pg.name]))
    running.signal(signal.SIGTERM)
    time.sleep(0.5)  # Marks that were broken off would have been rolled back by now.
    pg.execute("INSERT INTO gate VALUES (true)")
    running.wait()
    assert pending(pg) == []


def test_turns_taken_through_a_pooler_leave_no_lock_on_its_sessions(rowcall, pg, pgbouncer):
    add_jobs(pg, 30)
    pooled = SimpleNamespace(url=pg.url_for(OWNER, port=pgbouncer.port))
    pg.execute(f"ALTER DATABASE {pg.name} SET extra_float_digits = -3")
    poll = (
        "SELECT id, (0.1::float8 + 0.2)::text AS sum FROM job WHERE done = 0 ORDER BY id LIMIT 10"
    )
    configure(rowcall, pooled, {"poll": poll, "after_row": MARK}, drain=True)
    rowcall("poll")
    # The turn's new transaction has rowcall's own settings too.
    assert rowcall.lines("out.jsonl") == [{"id": n, "sum": str(0.1 + 0.2)} for n in range(1, 31)]
    assert pg.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'") == []
