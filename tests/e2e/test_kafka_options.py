"""What the Kafka sink does alike with and without transactions."""

import pytest

from harness import wait_until
from pipeline import PATIENCE, Pipeline


@pytest.fixture(params=[False, True], ids=["ordinary", "exactly_once"])
def pipe(request, rowcall, pg, kafka, receiver):
    pipe = Pipeline(rowcall, pg, kafka, receiver)
    pipe.sinks = {"out": pipe.sink(pipe.topic, exactly_once=request.param)}
    return pipe


def change_sink(pipe, **settings):
    pipe.sinks["out"]["kafka"] |= settings


def test_a_delete_is_a_tombstone_only_by_choice(pipe, rowcall, pg, kafka):
    for tombstones in (False, True):
        change_sink(pipe, tombstones=tombstones)
        pipe.configure("events")
        pipe.add("a")
        rowcall("poll")
        pg.execute("DELETE FROM t")
        rowcall("poll")
    records = kafka.read(pipe.topic)
    assert [record.key for record in records] == [b"1", b"1", b"2", b"2"]
    assert [record.json()["verb"] for record in records[:3]] == ["Create", "Delete", "Create"]
    assert records[3].value is None
    assert "rowcall-id" in records[3].headers


def test_row_text_in_a_topic_or_header_stays_text(pipe, rowcall, pg, kafka):
    note = "a\r\nrowcall-id: b, c=${HOME} é"
    pg.execute("ALTER TABLE t ADD note text")
    names = [f"{pipe.topic},other", "^.*", "..", "rowcall-progress", pipe.topic]
    pg.execute_many("INSERT INTO t (body, note) VALUES (%s, %s)", [(name, note) for name in names])
    pipe.configure("table", message={"topic": "body", "headers": {"note": "note"}})
    rowcall("poll", expect=1)
    [record] = kafka.read(pipe.topic)
    assert record.headers.keys() == {"rowcall-id", "note"}
    assert record.headers["note"].decode() == note
    assert ["topic is not valid" in letter["reason"] for letter in pipe.letters()] == [True] * 4


def test_a_missing_topic_that_a_row_names_pauses_and_stays_out_of_the_log(pipe, rowcall, kafka):
    name = f"{pipe.topic}-private"
    pipe.configure("table", message={"topic": "body"})
    pipe.add(name)
    running = rowcall.start()
    running.wait_for_log("does not exist", PATIENCE)
    kafka.create_topic(name=name)
    pipe.await_messages(1, name)
    assert name not in running.terminate().stderr
    assert pipe.letters() == []


def test_each_login_works_and_a_wrong_one_pauses(pipe, rowcall, kafka):
    def log_in(mechanism, password):
        sasl = {"mechanism": mechanism, "user": kafka.user, "password": password}
        tls = {"ca_file": kafka.ca_file}
        change_sink(pipe, brokers=kafka.listeners["SASL_SSL"], tls=tls, sasl=sasl)
        pipe.configure("table")

    mechanisms = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
    log_in("SCRAM-SHA-512", "hush-hush")
    pipe.add("waited")
    running = rowcall.start()
    wait_until(lambda: "refused the login" in running.log, PATIENCE)
    assert "hush-hush" not in running.terminate().stderr
    for mechanism in mechanisms:
        log_in(mechanism, kafka.password)
        pipe.add(mechanism)
        rowcall("poll")
    assert pipe.bodies() == ["waited", *mechanisms]
    assert pipe.letters() == []
