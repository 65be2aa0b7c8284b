"""Each window in which a crash could repeat or skip a row, entered on purpose."""

import pytest
from kafka.admin import ConfigResource

from harness import OWNER, Reply, wait_until
from pipeline import KINDS, PATIENCE, Pipeline, row_of
from test_odbc import odbc_url


@pytest.fixture
def pipe(rowcall, pg, kafka, receiver):
    return Pipeline(rowcall, pg, kafka, receiver)


def limit_size(kafka, topic, size):
    with kafka.admin() as admin:
        admin.alter_configs([ConfigResource("TOPIC", topic, {"max.message.bytes": str(size)})])
        resource = [ConfigResource("TOPIC", topic)]
        wait_until(lambda: f"'{size}'" in str(admin.describe_configs(resource)))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        # An id is passed once, whatever becomes of its row.
        ("table", ["a", "b", "c", "d"]),
        ("times", ["a", "b", "c", "B", "d"]),
        ("query", ["a", "b", "c", "B", "d"]),
        ("events", ["a", "b", "c", "B", "d"]),
    ],
)
def test_rows_that_change_after_kafkas_commit(pipe, rowcall, pg, kind, expected):
    pipe.configure(kind)
    pipe.add("a", "b", "c")
    pipe.crash_after(3)
    pg.execute("UPDATE t SET body = 'B' WHERE body = 'b'")
    if kind != "events":
        pg.execute("DELETE FROM t WHERE body = 'a'")
    pipe.add("d")

    pipe.configure(kind, rows_per_poll=2, drain=True)
    rowcall("poll")
    rowcall("poll")
    assert pipe.bodies() == expected
    if kind == "query":
        assert pg.value("SELECT bool_and(done) FROM t")
    if kind == "events":
        assert [m["verb"] for m in pipe.messages()] == [*["Create"] * 3, "Update", "Create"]


def test_late_rows_on_either_side_of_a_crash(pipe, rowcall, pg):
    pipe.configure("table", table=KINDS["table"]["table"] | {"order_wait": "0s"})
    insert = "INSERT INTO t (id, body) VALUES (%s, %s)"
    pg.execute_many(insert, [(1, "1"), (4, "4")])
    rowcall("poll")
    pg.execute_many(insert, [(3, "3"), (6, "6")])
    pipe.crash_after(4)
    pg.execute_many(insert, [(2, "2"), (5, "5")])
    rowcall("poll")
    assert pipe.bodies() == ["1", "4", "3", "6", "2", "5"]


def test_merged_events_come_together_again_as_they_were_sent(pipe, rowcall, pg):
    pipe.configure("events")
    pipe.add("a")
    pg.execute("UPDATE t SET body = 'b'")
    pg.execute("UPDATE t SET body = 'c'")
    pipe.crash_after(2)
    pg.execute("UPDATE t SET body = 'd'")
    rowcall("poll")
    assert pipe.bodies() == ["c", "c", "d"]


def test_a_change_that_raised_no_event_while_one_was_pending_is_sent(pipe, rowcall, pg):
    pipe.configure("events")
    pipe.add("a", "b")
    pipe.crash_after(2)
    pg.execute("ALTER TABLE t DISABLE TRIGGER USER; UPDATE t SET body = 'B' WHERE body = 'b'")
    pipe.crash_after(3)
    rowcall("poll")
    assert pipe.bodies() == ["a", "b", "B"]


def test_a_statement_without_parameters_is_not_replayed(pipe, rowcall, pg):
    pg.execute("CREATE TABLE polls (n int); INSERT INTO polls VALUES (0)")
    statements = "UPDATE t SET done = true WHERE NOT done; UPDATE polls SET n = n + 1"
    query = {"poll": "SELECT id, body FROM t WHERE NOT done ORDER BY id", "after_poll": statements}
    pipe.configure("query", query=query)
    pipe.add("a", "b")
    pipe.crash_after(2)
    pipe.add("c")
    rowcall("poll")
    assert pipe.bodies() == ["a", "b", "c"]
    assert pg.value("SELECT bool_and(done) FROM t")
    assert pg.value("SELECT n FROM polls") == 1


def crash_inside_commit(pipe, rowcall, pg, commits):
    pg.execute("""
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
            SET lock_timeout = 0 SET client_connection_check_interval = 0
            AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER stall AFTER UPDATE ON t DEFERRABLE INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION stall();
        SELECT pg_advisory_lock(1)""")
    pipe.add("a")
    running = rowcall.start()
    waiting = """SELECT pid FROM pg_stat_activity
                 WHERE datname = current_database() AND wait_event = 'advisory'"""
    [backend] = wait_until(lambda: pg.column(waiting), PATIENCE)
    running.kill()
    if not commits:
        pg.execute("SELECT pg_terminate_backend(%s, 60000)", [backend])
    pg.execute("SELECT pg_advisory_unlock(1)")
    wait_until(lambda: pg.value("SELECT done FROM t") == commits)


@pytest.mark.parametrize("commits", [True, False])
def test_a_crash_inside_the_databases_commit(pipe, rowcall, pg, commits):
    """Afterwards the row looks the same, whether it was flagged again or never marked."""
    pipe.configure("query")
    crash_inside_commit(pipe, rowcall, pg, commits)
    pg.execute("UPDATE t SET done = false")

    rowcall("poll")
    assert pipe.bodies() == (["a", "a"] if commits else ["a"])
    assert pg.value("SELECT done FROM t")


@pytest.mark.parametrize("was_marked", [True, False])
def test_a_shut_gate_ends_a_doubt_but_forgets_no_unmarked_row(pipe, rowcall, pg, was_marked):
    """In portable SQL rowcall cannot ask how a transaction ended."""
    pg.execute("CREATE TABLE hours AS SELECT true AS open")
    gate = "SELECT count(*) FROM t, hours WHERE NOT done AND open"
    config = pipe.config("query", query=KINDS["query"]["query"] | {"available": gate})
    config["databases"]["db"] = {"url": odbc_url(pg, OWNER), "dialect": "postgresql"}
    rowcall.configure(config)
    if was_marked:
        crash_inside_commit(pipe, rowcall, pg, True)
    else:
        pipe.add("a")
        pipe.crash_after(1)
        pg.execute("UPDATE hours SET open = false")
    rowcall("poll")

    pg.execute("UPDATE t SET done = false; UPDATE hours SET open = true")
    rowcall("poll")
    assert pipe.bodies() == (["a", "a"] if was_marked else ["a"])
    assert pg.value("SELECT done FROM t")


def test_a_row_of_a_join_that_goes_back_to_its_values_before_a_crash_is_sent(pipe, rowcall, pg):
    pg.execute("CREATE TABLE shop AS SELECT 1 AS shop")
    poll = "SELECT id, body FROM t JOIN shop ON true WHERE NOT done ORDER BY id LIMIT 10"
    pipe.configure("query", query=KINDS["query"]["query"] | {"poll": poll})
    pipe.add("a")
    pipe.crash_after(1)
    for body in "ba":
        pg.execute("UPDATE t SET body = %s, done = false", [body])
        rowcall("poll")
    assert pipe.bodies() == ["a", "b", "a"]


@pytest.mark.parametrize("kind", ["table", "query"])
def test_a_message_for_a_whole_poll_leaves_out_rows_that_were_sent(pipe, rowcall, kind):
    pipe.configure(kind, message={"per": "poll"})
    pipe.add("a", "b")
    pipe.crash_after(1)
    pipe.add("c")
    rowcall("poll")
    assert [[row["body"] for row in rows] for rows in pipe.messages()] == [["a", "b"], ["c"]]


def test_each_sink_goes_on_from_where_it_was(pipe, rowcall, kafka, receiver):
    other = f"{pipe.topic}-later"
    pipe.sinks["other"] = pipe.sink(other)
    pipe.configure("table")
    pipe.add("a", "b")
    running = rowcall.start()
    pipe.await_error("does not exist")
    assert pipe.bodies() == ["a", "b"]
    running.kill()

    kafka.create_topic(name=other)
    pipe.add("c")
    rowcall("poll")
    assert pipe.bodies() == pipe.bodies(other) == ["a", "b", "c"]
    assert {request.json()["body"] for request in receiver.requests} == {"a", "b", "c"}
    assert pipe.letters() == []


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_a_row_is_parked_alone_and_whole_and_retried_once(pipe, rowcall, pg, kafka, compression):
    """With compression only the broker can tell, and the transaction is aborted."""
    pipe.sinks["out"]["kafka"]["properties"] = {"compression.type": compression}
    limit_size(kafka, pipe.topic, 3000)
    script = "return {{body = 'before ' .. row.id}, {body = row.body}}"
    pipe.configure("table", flow=[{"script": script}], to="out")
    large = pg.value("SELECT string_agg(md5(n::text), '') FROM generate_series(1, 300) n")
    pipe.add("a", large, "c")
    rowcall("poll", expect=1)
    assert pipe.bodies() == ["before 1", "a", "before 3", "c"]
    [letter] = pipe.letters()
    assert "too large" in letter["reason"]

    limit_size(kafka, pipe.topic, 30000)
    rowcall("dead-letters", "retry", "s")
    assert pipe.bodies()[4:] == ["before 2", large]
    assert pipe.letters() == []


def test_stopping_at_a_rejected_row_commits_those_before_it(pipe, rowcall, kafka):
    limit_size(kafka, pipe.topic, 3000)
    pipe.configure("table", on_error="stop", to="out")
    pipe.add("a", "x" * 4000, "c")
    assert "too large" in rowcall("poll", expect=1).stderr
    assert pipe.bodies() == ["a"]


def test_a_retry_that_crashed_after_kafkas_commit_is_not_sent_again(pipe, rowcall):
    pipe.configure("table", flow=[{"script": "assert(row.body ~= 'a'); return row"}])
    pipe.add("a", "b")
    rowcall("poll", expect=1)
    pipe.configure("table")
    pipe.crash_after(2, "dead-letters", "retry", "s")
    pipe.add("c")
    rowcall("poll")
    assert len(pipe.letters()) == 1
    rowcall("dead-letters", "retry", "s")
    assert pipe.bodies() == ["b", "a", "c"]
    assert pipe.letters() == []


def test_an_event_that_is_retried_for_another_sink_is_not_sent_again(pipe, rowcall, receiver):
    pipe.configure("events")
    pipe.add("a", "b")
    receiver.respond = lambda request: Reply(422 if row_of(request.json())["body"] == "a" else 200)
    rowcall("poll", expect=1)
    rowcall("poll")
    receiver.respond = lambda _: Reply()
    rowcall("dead-letters", "retry", "s")
    rowcall("poll")
    assert row_of(receiver.requests[-1].json())["body"] == "a"
    assert pipe.bodies() == ["a", "b"]
    assert pipe.letters() == []


def park_updates_for_the_other_sink(pipe, receiver, *bodies):
    """Leaves that sink mended."""
    pipe.configure("events")
    pipe.add("new")
    pipe.rowcall("poll")
    receiver.respond = lambda _: Reply(422)
    for body in bodies:
        pipe.pg.execute("UPDATE t SET body = %s", [body])
        pipe.rowcall("poll", expect=1)
    assert len(pipe.letters()) == len(bodies)
    receiver.respond = lambda _: Reply()


def test_retried_events_that_merge_are_not_sent_again(pipe, rowcall, receiver):
    park_updates_for_the_other_sink(pipe, receiver, "a", "b")
    rowcall("dead-letters", "retry", "s")
    rowcall("poll")
    assert row_of(receiver.requests[-1].json())["body"] == "b"
    assert pipe.bodies() == ["new", "a", "b"]
    assert pipe.letters() == []


@pytest.mark.parametrize("failing", ["sink", "flow"])
def test_a_change_that_failed_with_a_retried_event_is_sent_by_its_next_retry(
    pipe, rowcall, pg, kafka, receiver, failing
):
    park_updates_for_the_other_sink(pipe, receiver, "a")
    rowcall("dead-letters", "retry", "s")
    large = "x" * 4000
    pg.execute("UPDATE t SET body = %s", [large])
    if failing == "sink":
        limit_size(kafka, pipe.topic, 3000)
    else:
        pipe.configure("events", flow=[{"script": "assert(false); return row"}])
    rowcall("poll", expect=1)
    assert pipe.bodies() == ["new", "a"]

    limit_size(kafka, pipe.topic, 30000)
    pipe.configure("events")
    rowcall("dead-letters", "retry", "s")
    rowcall("poll")
    assert pipe.bodies() == ["new", "a", large]
    assert pipe.letters() == []


def test_an_objects_events_that_are_retried_in_two_polls_are_not_sent_again(
    pipe, rowcall, pg, receiver
):
    pipe.configure("events", rows_per_poll=1)
    receiver.respond = lambda _: Reply(422)
    pipe.add("a")
    pg.execute("UPDATE t SET body = 'b'")
    rowcall("poll", expect=1)
    assert len(pipe.letters()) == 2
    receiver.respond = lambda _: Reply()
    rowcall("dead-letters", "retry", "s")
    rowcall("poll")
    assert [message["verb"] for message in pipe.messages()] == ["Create", "Update"]
    assert [request.json()["verb"] for request in receiver.requests] == ["Create", "Update"] * 2


@pytest.mark.parametrize("rows_per_poll", [1, 10])
def test_a_retried_delete_is_followed_by_the_create_that_the_sink_had(
    pipe, rowcall, pg, receiver, rows_per_poll
):
    flow = [{"script": "assert(row.verb ~= 'Delete'); return row"}]
    pipe.configure("events", flow=flow)
    pipe.add("a")
    rowcall("poll")
    pg.execute("DELETE FROM t")
    rowcall("poll", expect=1)
    receiver.respond = lambda _: Reply(422)
    pg.execute("INSERT INTO t (id, body) VALUES (1, 'b')")
    rowcall("poll", expect=1)

    receiver.respond = lambda _: Reply()
    pipe.configure("events", rows_per_poll=rows_per_poll)
    rowcall("dead-letters", "retry", "s")
    rowcall("poll")
    assert [message["verb"] for message in pipe.messages()] == [
        "Create",
        "Create",
        "Delete",
        "Create",
    ]


def test_a_retry_knows_of_a_change_that_was_marked_as_its_poll_failed(pipe, rowcall, pg, receiver):
    park_updates_for_the_other_sink(pipe, receiver, "a")
    pg.execute("UPDATE t SET body = 'b'")
    pipe.add("c")

    def refuse_the_last(request):
        pipe.await_messages(4)
        return Reply(401 if row_of(request.json())["body"] == "c" else 200)

    receiver.respond = refuse_the_last
    rowcall("poll", expect=1)
    receiver.respond = lambda _: Reply()
    rowcall("dead-letters", "retry", "s")
    rowcall("poll")
    assert pipe.bodies() == ["new", "a", "b", "c"]


def test_a_retry_sends_a_change_that_raised_no_event(pipe, rowcall, pg, receiver):
    """Some triggers raise none for an object that has one pending."""
    park_updates_for_the_other_sink(pipe, receiver, "a")
    rowcall("dead-letters", "retry", "s")
    pg.execute("ALTER TABLE t DISABLE TRIGGER USER; UPDATE t SET body = 'b'")
    rowcall("poll")
    assert pipe.bodies() == ["new", "a", "b"]


@pytest.mark.parametrize("polled", [False, True], ids=["with the retry", "before the retry"])
def test_an_object_that_is_mended_is_sent_once_more(pipe, rowcall, pg, receiver, polled):
    pipe.configure("events")
    pipe.add("bad")
    receiver.respond = lambda _: Reply(422)
    rowcall("poll", expect=1)
    receiver.respond = lambda _: Reply()
    pg.execute("UPDATE t SET body = 'good'")
    if polled:
        rowcall("poll")
    rowcall("dead-letters", "retry", "s")
    rowcall("poll")
    assert pipe.bodies() == ["bad", "good"]
    assert pipe.letters() == []


def test_progress_that_is_larger_than_a_message(pipe, rowcall, pg, kafka):
    rows = 20_000
    pipe.sinks["gate"] = {"kafka": {"brokers": kafka.brokers, "topic": f"{pipe.topic}-missing"}}
    query = KINDS["query"]["query"] | {"poll": "SELECT id FROM t WHERE NOT done LIMIT 20000"}
    pipe.configure("query", query=query)
    pg.execute("INSERT INTO t (body) SELECT '' FROM generate_series(1, %s)", [rows])
    pipe.crash_after(rows)
    keys = {record.key.decode() for record in kafka.read("rowcall-progress")}
    assert f"rowcall.{pipe.topic}.out.s/1" in keys

    pipe.configure("query", query=query, to="out")
    rowcall("poll")
    assert sorted(message["id"] for message in pipe.messages()) == list(range(1, rows + 1))
    assert pg.value("SELECT bool_and(done) FROM t")


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ({"poll": "SELECT * FROM t"}, "No statement marks its rows"),
        (
            {"poll": "UPDATE t SET done = true, at = now() WHERE NOT done RETURNING *"},
            "It gives 'at', which it sets anew each time",
        ),
        (
            {
                "poll": "SELECT * FROM t WHERE NOT done",
                "after_row": "UPDATE t SET done = true, body = :sink.offset WHERE id = :id",
            },
            "partition, offset or status",
        ),
    ],
)
def test_what_cannot_keep_the_promise_is_refused(pipe, rowcall, query, reason):
    pipe.configure("query", query=query, to="out")
    pipe.add("a")
    assert reason in rowcall("check", expect=1).stdout
    assert reason in rowcall("poll", expect=1).stderr
    assert pipe.messages() == []


def test_a_poll_that_marks_by_itself_is_allowed_with_a_warning(pipe, rowcall):
    poll = "UPDATE t SET done = true, at = now() WHERE NOT done AND at <= now() RETURNING id, body"
    pipe.configure("query", query={"poll": poll})
    assert "gives the same values again" in rowcall("check").stdout
    pipe.add("a")
    pipe.crash_after(1)
    rowcall("poll")
    assert pipe.bodies() == ["a"]
