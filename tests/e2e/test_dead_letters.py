"""Bad rows are parked alone, and can be listed, retried and dropped. Nothing else is parked."""

import pytest

import shop
from harness import Reply, wait_until
from shop import await_status, last_line, letters, received, up_to, web

ITEM = {"column": "item"}
#: The item is the row's number as text, or NULL where the condition holds.
NUMBER_OR_NULL = "CASE WHEN {} THEN NULL ELSE CAST(n AS text) END"


def parked(rowcall):
    return [letter["reference"] for letter in letters(rowcall)]


def refuse(receiver, *numbers):
    receiver.respond = lambda request: Reply(400 if request.json()["id"] in numbers else 200)


@pytest.mark.parametrize("running", [False, True])
def test_a_null_message_is_parked_alone_then_mended_and_retried(rowcall, db, running):
    shop.create(db)
    shop.add(db, 5, NUMBER_OR_NULL.format("n IN (2, 4)"))
    rowcall.configure(shop.config(db, message=ITEM, cron=shop.NEVER))
    if running:
        shop.start(rowcall)
    assert last_line(rowcall("poll", expect=1)) == "Read 5 rows: 3 messages, 3 accepted, 2 parked."
    await_status(rowcall, state="idle", read_up_to="5", dead_letters=2)
    first, second = letters(rowcall)
    assert (first["reference"], first["row"]) == ("id 2", {"id": 2, "item": None})
    assert "NULL" in first["reason"]
    assert first["reason"] in rowcall("dead-letters", "list", "orders").stdout

    db.execute("UPDATE orders SET item = '2' WHERE id = 2")
    retried = rowcall("dead-letters", "retry", "orders", expect=1)
    assert retried.stderr == "Retried 2 dead letters; 1 still parked.\n"
    assert rowcall.lines(shop.OUT) == [1, 3, 5, 2]
    assert letters(rowcall) == [second]

    assert rowcall("dead-letters", "drop", "orders").stderr == "Dropped 1 dead letter.\n"
    assert letters(rowcall) == []
    await_status(rowcall, dead_letters=0)
    rowcall("poll")
    assert rowcall.lines(shop.OUT) == [1, 3, 5, 2]


def test_numbers_choose_among_many_dead_letters(rowcall, sqlite):
    shop.create(sqlite)
    shop.add(sqlite, 5000, NUMBER_OR_NULL.format("n % 2 = 1"))
    rowcall.configure(shop.config(sqlite, message=ITEM))
    rowcall("poll", expect=1)
    numbers = [letter["number"] for letter in letters(rowcall)]
    assert len(set(numbers)) == 2500
    sqlite.execute("UPDATE orders SET item = id")
    rowcall("dead-letters", "drop", "orders", numbers[0], 99999, expect=2)
    rowcall("dead-letters", "drop", "orders", numbers[0])
    rowcall("dead-letters", "retry", "orders", numbers[-1])
    assert "Retried 2,498 dead letters." in rowcall("dead-letters", "retry", "orders").stderr
    assert rowcall.lines(shop.OUT)[2500:] == [4999, *range(3, 4999, 2)]
    assert letters(rowcall) == []


def test_retrying_nothing_does_not_fix_the_starting_point(rowcall, sqlite):
    shop.create(sqlite)
    rowcall.configure(shop.config(sqlite, start="now"))
    rowcall("dead-letters", "retry", "orders")
    assert not rowcall.status("orders")["started"]


def test_an_oversize_message_is_parked_by_reference(rowcall, pg, kafka):
    shop.create(pg)
    shop.add(pg, 3, "repeat('x', CASE n WHEN 2 THEN 2000000 ELSE 1 END)")
    topic = kafka.create_topic(config={"max.message.bytes": 1_000_000})
    rowcall.configure(shop.config(pg, {"out": shop.topic(kafka, topic)}))
    rowcall("poll", expect=1)
    [letter] = letters(rowcall)
    assert (letter["reference"], letter["sink"], letter["row"]) == ("id 2", "out", None)
    assert (rowcall.folder / "state/state.db").stat().st_size < 500_000

    pg.execute("UPDATE orders SET item = 'small' WHERE id = 2")
    rowcall("dead-letters", "retry", "orders")
    records = kafka.read(topic)
    assert [record.json()["id"] for record in records] == [1, 3, 2]
    assert records[2].headers["rowcall-late"] == b"true"


def test_a_retry_goes_only_to_the_sink_that_rejected_the_row(rowcall, sqlite, receiver):
    shop.create(sqlite, 3)
    rowcall.configure(shop.config(sqlite, {"out": shop.file(), **web(receiver)}))
    refuse(receiver, 2)
    rowcall("poll", expect=1)
    assert [letter["sink"] for letter in letters(rowcall)] == ["web"]
    sqlite.execute("DELETE FROM orders WHERE id = 2")
    refuse(receiver)
    rowcall("dead-letters", "retry", "orders")
    assert received(receiver) == [1, 2, 3, 2]
    assert receiver.requests[1].headers["rowcall-id"] == receiver.requests[3].headers["rowcall-id"]
    assert shop.ids(rowcall) == [1, 2, 3]


def test_retrying_twice_while_the_sink_refuses_everything_sends_once(rowcall, sqlite, receiver):
    shop.create(sqlite, 2)
    rowcall.configure(shop.config(sqlite, web(receiver)))
    refuse(receiver, 1)
    shop.start(rowcall)
    await_status(rowcall, dead_letters=1, read_up_to="2")
    receiver.respond = lambda _: Reply(401)
    for _ in range(2):
        assert "401" in rowcall("dead-letters", "retry", "orders", expect=1).stderr
    assert parked(rowcall) == ["id 1"]

    accepted = []
    receiver.respond = lambda request: accepted.append(request.json()["id"]) or Reply()
    shop.add(sqlite)
    await_status(rowcall, dead_letters=0, read_up_to="3")
    assert accepted == [1, 3]


@pytest.mark.parametrize(("answer", "state"), [(503, "retrying"), (401, "paused"), (404, "paused")])
def test_an_outage_or_a_wrong_setting_parks_nothing(rowcall, sqlite, receiver, answer, state):
    shop.create(sqlite, 3)
    rowcall.configure(shop.config(sqlite, web(receiver)))
    receiver.respond = lambda _: Reply(answer)
    shop.start(rowcall)
    status = await_status(rowcall, state=state, dead_letters=0, read_up_to=None)
    assert "Sink 'web'" in status["error"]
    assert str(answer) in status["error"]
    refuse(receiver)
    await_status(rowcall, state="idle", dead_letters=0, read_up_to="3", error=None)
    assert received(receiver)[-3:] == [1, 2, 3]


def test_a_wrong_message_column_parks_nothing(rowcall, db):
    shop.create(db, 3)
    rowcall.configure(shop.config(db, message={"column": "itme"}))
    polled = rowcall("poll", expect=None)
    assert polled.status != 0
    assert "itme" in polled.stderr
    await_status(rowcall, state="paused", dead_letters=0, read_up_to=None)


def test_a_long_run_of_bad_rows_pauses_before_it(rowcall, db):
    shop.create(db)
    shop.add(db, 50, NUMBER_OR_NULL.format("n > 5"))
    rowcall.configure(shop.config(db, message=ITEM, pause_after=40))
    service = shop.start(rowcall)
    status = await_status(rowcall, state="paused")
    assert (status["read_up_to"], status["dead_letters"]) == ("5", 0)
    assert "pause_after" in status["error"]
    rowcall.configure(shop.config(db, message=ITEM, pause_after=1000))
    shop.reload(service)
    await_status(rowcall, state="idle", read_up_to="50", dead_letters=45)
    assert rowcall.lines(shop.OUT) == up_to(5)


def test_bad_rows_that_trickle_in_pause_too(rowcall, sqlite):
    shop.create(sqlite)
    rowcall.configure(shop.config(sqlite, message=ITEM, pause_after=3))
    for _ in range(4):
        shop.add(sqlite, 1, "NULL")
        rowcall("poll", expect=1)
    await_status(rowcall, state="paused", dead_letters=2)


def test_a_sink_that_rejects_everything_pauses_the_source(rowcall, sqlite, receiver):
    shop.create(sqlite, 300)
    rowcall.configure(shop.config(sqlite, web(receiver), pause_after=20))
    receiver.respond = lambda _: Reply(400)
    assert "Paused" in rowcall("poll", expect=1).stderr
    await_status(rowcall, state="paused", dead_letters=0)
    refuse(receiver)
    assert last_line(rowcall("poll")) == "Read 300 rows: 300 messages, 300 accepted."


@pytest.mark.parametrize("drain", [True, False])
def test_on_error_stop_waits_at_the_bad_row_until_it_is_mended(rowcall, db, drain):
    shop.create(db)
    shop.add(db, 6, NUMBER_OR_NULL.format("n = 4"))
    rowcall.configure(shop.config(db, message=ITEM, on_error="stop", drain=drain))
    assert "Stopped at the row with ‹id 4›" in rowcall("poll", expect=1).stderr
    await_status(rowcall, state="paused", read_up_to="3", dead_letters=0)
    service = shop.start(rowcall)
    service.wait_for_log("Stopped at the row with ‹hidden›")
    assert rowcall.lines(shop.OUT) == [1, 2, 3]
    db.execute("UPDATE orders SET item = '4' WHERE id = 4")
    await_status(rowcall, state="idle", read_up_to="6")
    assert rowcall.lines(shop.OUT) == up_to(6)


def test_on_error_stop_sends_nothing_past_a_rejected_row(rowcall, sqlite, receiver):
    shop.create(sqlite, 9)
    rowcall.configure(shop.config(sqlite, web(receiver), on_error="stop", rows_per_poll=3))
    refuse(receiver, 5)
    shop.start(rowcall)
    await_status(rowcall, state="paused", read_up_to="4", dead_letters=0)
    assert max(received(receiver)) == 5
    refuse(receiver)
    wait_until(lambda: 9 in received(receiver))
    assert [number for number in received(receiver) if number != 5] == [1, 2, 3, 4, 6, 7, 8, 9]
