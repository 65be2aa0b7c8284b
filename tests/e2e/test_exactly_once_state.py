"""Exactly-once when the state and the sink disagree, or two instances want one source."""

import signal
from contextlib import closing

import pytest
from kafka import KafkaProducer

from fleet import Fleet
from harness import Rowcall, wait_until
from pipeline import KINDS, PATIENCE, Pipeline


@pytest.fixture
def pipe(rowcall, pg, kafka, receiver):
    return Pipeline(rowcall, pg, kafka, receiver)


@pytest.mark.parametrize("fate", ["lost", "older"])
def test_a_table_source_goes_on_from_the_sinks_progress(pipe, rowcall, pg, fate):
    pipe.configure("table", table=KINDS["table"]["table"] | {"start": "now", "order_wait": "0s"})
    insert = "INSERT INTO t (id, body) VALUES (%s, %s)"
    rowcall("poll")
    pipe.copy_state("state", "backup")
    for number in (1, 3, 4):
        pg.execute(insert, [number, str(number)])
        rowcall("poll")
    pipe.lose_state() if fate == "lost" else pipe.copy_state("backup", "state")
    pg.execute_many(insert, [(2, "2"), (5, "5")])
    rowcall("poll")
    assert pipe.bodies() == ["1", "3", "4", "2", "5"]


@pytest.mark.parametrize("loss", ["dead letter", "too large"])
def test_it_pauses_if_the_lost_state_held_more_than_the_sink(pipe, rowcall, pg, loss):
    if loss == "dead letter":
        pipe.configure("table", flow=[{"script": "assert(row.body ~= 'a'); return row"}], to="out")
        pipe.add("a", "b")
    else:
        pipe.configure("times", to="out")
        pipe.add(*["b"] * 3000)
    rowcall("poll", expect=None)
    rowcall("poll")
    sent = pipe.bodies()
    pipe.lose_state()
    said = rowcall("poll", expect=1).stderr
    assert loss in said
    assert "rowcall position s --set" in said

    rowcall("position", "s", "--set", "now")
    pipe.add("c")
    rowcall("poll")
    assert pipe.bodies() == [*sent, "c"]


@pytest.mark.parametrize("fate", ["lost", "older"])
def test_a_query_source_pauses_only_at_a_row_that_it_cannot_judge(pipe, rowcall, fate):
    pipe.configure("query")
    pipe.add("a")
    rowcall("poll")
    pipe.lose_state()
    pipe.add("b")
    rowcall("poll")

    pipe.copy_state("state", "backup")
    pipe.add("c")
    pipe.crash_after(3)
    pipe.lose_state() if fate == "lost" else pipe.copy_state("backup", "state")
    for _ in range(2):
        assert "cannot tell whether that row was never marked" in rowcall("poll", expect=1).stderr
    assert pipe.bodies() == ["a", "b", "c"]
    rowcall("position", "s", "--set", "now")
    rowcall("poll")
    assert pipe.bodies() == ["a", "b", "c", "c"]


def test_a_sink_that_has_lost_transactions_pauses_the_source(pipe, rowcall, kafka):
    key = f"rowcall.{pipe.topic}.out.s/0".encode()
    pipe.configure("table")
    rowcall("poll")
    *_, early = [record.value for record in kafka.read("rowcall-progress") if record.key == key]
    pipe.add("a")
    rowcall("poll")
    with closing(KafkaProducer(bootstrap_servers=kafka.brokers)) as producer:
        producer.send("rowcall-progress", early, key).get(PATIENCE)
    assert "has lost transactions" in rowcall("poll", expect=1).stderr


def test_a_deliberate_replay_is_sent_even_after_a_crash(pipe, rowcall):
    pipe.configure("table")
    pipe.add("a", "b")
    pipe.crash_after(2)
    rowcall("position", "s", "--set", "1")
    pipe.crash_after(3)
    rowcall("poll")
    assert pipe.bodies() == ["a", "b", "b"]


def test_a_renamed_source_takes_its_progress_along_and_frees_its_name(pipe, rowcall):
    pipe.configure("table")
    pipe.add("a")
    pipe.crash_after(1)
    pipe.add("b")
    pipe.configure("table", name="new", renamed_from="s")
    rowcall("poll")
    assert pipe.bodies() == ["a", "b"]
    pipe.configure("table")
    rowcall("poll")
    assert pipe.bodies() == ["a", "b", "a", "b"]


def test_the_older_of_two_instances_pauses_until_it_is_switched_on(pipe, rowcall, tmp_path):
    pipe.configure("table", to="out")
    pipe.add("a")
    rowcall.start()
    pipe.await_messages(1)
    with Rowcall(tmp_path / "newer") as newer:
        newer.configure(pipe.config("table", to="out"))
        running = newer.start()
        running.wait_for_log("Going on from the sink's progress", PATIENCE)
        wait_until(lambda: newer.status("s")["read_up_to"] == "1", PATIENCE)
        running.signal(signal.SIGSTOP)
        pipe.add("b")
        pipe.await_error("Another instance of rowcall has taken over")
        running.signal(signal.SIGCONT)
        pipe.add("c")
        pipe.await_messages(3)
        running.terminate()
    assert "has taken over" in rowcall.status("s")["error"]
    pipe.add("d")
    rowcall("switch", "s", "on")
    pipe.await_messages(4)
    assert pipe.bodies() == ["a", "b", "c", "d"]


def test_a_frozen_owner_that_wakes_adds_nothing_and_gets_its_turn_again(pipe, rowcall, postgres):
    with postgres.database() as state, Fleet(rowcall) as fleet:
        rowcall.configure(pipe.config("table") | {"state": state.url})
        pipe.add("a")
        pipe.gate.clear()
        first = fleet.start()
        pipe.await_messages(1)
        second = fleet.start()
        first.signal(signal.SIGSTOP)
        pipe.gate.set()
        pipe.add("b")
        pipe.await_messages(2)
        first.signal(signal.SIGCONT)
        pipe.add("c")
        pipe.await_messages(3)
        second.terminate()
        pipe.add("d")
        pipe.await_messages(4)
        first.terminate()
    assert pipe.bodies() == ["a", "b", "c", "d"]


def test_anothers_open_transaction_does_not_pass_for_the_end_of_progress(pipe, rowcall, kafka):
    progress = kafka.create_topic(config={"cleanup.policy": "compact"})
    pipe.sinks["out"] = pipe.sink(pipe.topic, progress_topic=progress)
    pipe.configure("table")
    pipe.gate.clear()
    running = rowcall.start()
    wait_until(lambda: kafka.read(progress), PATIENCE)
    stranger = KafkaProducer(bootstrap_servers=kafka.brokers, transactional_id=progress)
    with closing(stranger):
        stranger.init_transactions()
        stranger.begin_transaction()
        stranger.send(progress, b"theirs", b"theirs").get(PATIENCE)
        pipe.add("a")
        pipe.await_messages(1)
        running.kill()
        pipe.gate.set()
        rowcall.start()
        pipe.await_error("open transaction hides")
        stranger.abort_transaction()
    pipe.add("b")
    pipe.await_messages(2)
    assert pipe.bodies() == ["a", "b"]


def test_a_progress_topic_that_would_lose_records_is_refused(pipe, rowcall, kafka):
    pipe.sinks["out"] = pipe.sink(pipe.topic, progress_topic=kafka.create_topic())
    pipe.configure("table", to="out")
    assert "Set that to compact" in rowcall("check", expect=1).stdout
    assert "Set that to compact" in rowcall("poll", expect=1).stderr


def test_more_sources_than_producers_take_turns(pipe, rowcall):
    pipe.sinks = {"out": pipe.sink(pipe.topic, max_producers=2)}
    config = pipe.config("table")
    config["sources"] = dict.fromkeys("abcde", config["sources"]["s"])
    rowcall.configure(config)
    running = rowcall.start()
    for count, body in enumerate("xy", 1):
        pipe.add(body)
        pipe.await_messages(5 * count)
    assert "error" not in running.terminate().stderr.lower()
    assert pipe.bodies() == [*"x" * 5, *"y" * 5]
