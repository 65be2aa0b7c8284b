"""A poll that cannot finish marks what was accepted, where others are waiting for the table."""

import sqlite3

import pytest

from harness import Reply, Rowcall, wait_until
from queries import MARK, POLL, add_jobs, configure

JOBS = 120


@pytest.fixture(params=["query", "events"])
def set_up(request, db, receiver):
    """Configures a rowcall for a backlog of jobs, and gives a way to count those that are left."""
    add_jobs(db, JOBS)
    db.execute("""
        CREATE TABLE event (event_id integer PRIMARY KEY, object_key text, object_name text,
                            object_function text, event_priority integer, event_time timestamp,
                            event_status integer, event_comment text);
        INSERT INTO event SELECT id, id, 'Job', 'Create', 1, '2024-01-01', 0, NULL FROM job""")

    def set_up(rowcall):
        configure(
            rowcall, db, {"poll": POLL + " FOR UPDATE SKIP LOCKED", "after_row": MARK}, receiver
        )
        if request.param == "query":
            return lambda: db.value("SELECT count(*) FROM job WHERE done = 0")
        events = {"table": "event", "objects": {"Job": {"table": "job"}}}
        source = {"database": "db", "every": "50ms", "events": events, "to": "out"}
        rowcall.configure(
            {
                "databases": {"db": {"url": db.url}},
                "sinks": {"out": {"http": {"url": receiver.url}}},
                "sources": {"s": source},
            }
        )
        return lambda: db.value("SELECT count(*) FROM event")

    return set_up


def job_of(request):
    message = request.json()
    return message.get("key", message)["id"]


@pytest.mark.parametrize("interruption", ["stop", "outage"])
def test_another_poller_repeats_nothing_that_was_accepted(
    rowcall, receiver, set_up, tmp_path, interruption
):
    accepted = []

    def respond(request):
        if interruption == "outage" and job_of(request) == 50:
            return Reply(503)
        accepted.append(job_of(request))
        return Reply(delay=0.02)

    receiver.respond = respond
    left = set_up(rowcall)
    first = rowcall.start()
    wait_until(lambda: len(accepted) >= (49 if interruption == "outage" else 10))
    first.terminate()
    assert left() == JOBS - len(accepted)

    interruption = None
    with Rowcall(tmp_path / "other") as other:
        set_up(other)
        other("poll")
    assert (accepted, left()) == (list(range(1, JOBS + 1)), 0)


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_slow_sink_does_not_lock_the_application_out_of_sqlite(rowcall, db, receiver, set_up):
    receiver.respond = lambda _: Reply(delay=0.04)
    left = set_up(rowcall)
    running = rowcall.start()
    wait_until(lambda: receiver.requests)
    application = sqlite3.connect(db.url.removeprefix("sqlite:"), timeout=60, isolation_level=None)
    application.execute("CREATE TABLE written (id integer)")
    assert len(receiver.requests) < JOBS
    application.close()
    wait_until(lambda: left() == 0)
    running.terminate()
    assert [job_of(request) for request in receiver.requests] == list(range(1, JOBS + 1))


def test_marks_that_failed_halfway_are_not_made_again_in_their_transaction(
    rowcall, maria, receiver
):
    """MariaDB undoes only the statement that failed, and this one fails only the first time."""
    maria.execute("CREATE TABLE job (id int PRIMARY KEY, marks int NOT NULL)")
    maria.execute("CREATE TABLE log (n int CHECK (n > 1))")
    maria.execute("CREATE SEQUENCE tries")
    maria.execute("INSERT INTO job VALUES (1, 0)")
    query = {
        "poll": "SELECT id FROM job WHERE marks = 0 FOR UPDATE SKIP LOCKED",
        "after_row": "UPDATE job SET marks = marks + 1 WHERE id IN (:id)",
        "after_poll": "INSERT INTO log VALUES (NEXTVAL(tries))",
    }
    configure(rowcall, maria, query, receiver)
    rowcall("poll", expect=1)
    rowcall("poll")
    assert maria.value("SELECT marks FROM job") == 1
    assert len(receiver.requests) == 1
