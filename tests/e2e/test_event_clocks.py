"""Events that lie in the future because the database's clock has been set back. To a poll that is
the same as an offset in the SQL that reads the clock, which is how these tests move it."""

import pytest

import orders
from event_table import add, left, only_postgres
from event_table import shop as shop
from harness import Reply
from orders import briefly, poll
from pipeline import Pipeline

LATER = "2100-01-01 00:00:00"


def test_a_delete_takes_along_its_objects_earlier_events(rowcall, shop):
    add(shop, "Create 1", "Update 1", "Update 2", event_time=LATER)
    shop.execute("DELETE FROM orders WHERE id = 1")
    add(shop, "Delete 1", "Update 2")
    add(shop, "Create 1", event_time=LATER)
    assert sorted(briefly(poll(rowcall))) == ["Delete 1", "Update 2"]
    assert left(shop) == [("2", 0), ("1", 0)]


def test_a_create_takes_along_an_earlier_delete(rowcall, shop):
    add(shop, "Delete 1", "Delete 2", event_time=LATER)
    add(shop, "Create 1", "Update 2")
    add(shop, "Delete 1", event_time=LATER)
    sent = briefly(poll(rowcall))
    assert sorted(sent, key=lambda each: each[-1]) == ["Delete 1", "Create 1", "Update 2"]
    assert left(shop) == [("2", 0), ("1", 0)]


def own_clock(pg):
    """Gives a function that sets the time by which events come due."""
    pg.execute(f"""
        CREATE TABLE clock AS SELECT timestamptz '{LATER}' AS at;
        CREATE FUNCTION statement_timestamp() RETURNS timestamptz STABLE
            LANGUAGE sql AS 'SELECT at FROM clock';
        ALTER DATABASE {pg.name} SET search_path = public, pg_catalog""")
    return lambda at: pg.execute("UPDATE clock SET at = %s", [at])


@only_postgres
@pytest.mark.parametrize("others", [False, True], ids=["idle", "busy"])
def test_an_event_keeps_its_id_while_it_is_in_the_future(rowcall, shop, receiver, others):
    source = orders.events() | {"rows_per_poll": 1}
    orders.configure(rowcall, shop, source, {"http": {"url": receiver.url}})
    set_clock = own_clock(shop)
    add(shop, "Create 1")
    receiver.script(Reply(401))
    rowcall("poll", expect=1)

    set_clock("2010-01-01")
    add(shop, *["Create 2"] * (110 if others else 0), event_time="2000-01-01")
    rowcall("poll")
    assert left(shop) == [("1", 0)]
    set_clock(LATER)
    rowcall("poll")
    refused, repeat = (r for r in receiver.requests if r.json()["key"]["id"] == 1)
    assert refused.headers["rowcall-id"] == repeat.headers["rowcall-id"]


def test_merged_events_that_come_due_one_by_one_are_sent_once(rowcall, pg, kafka, receiver):
    pipe = Pipeline(rowcall, pg, kafka, receiver)
    pipe.add("a")
    pipe.configure("events")
    set_clock = own_clock(pg)
    pg.execute("UPDATE t SET body = 'b'")
    pg.execute("UPDATE t SET body = 'c'")
    pipe.crash_after(1)
    for at in "2010-01-01", pg.value("SELECT min(event_time) FROM events"), LATER:
        set_clock(at)
        rowcall("poll")
    assert (pipe.bodies(), pg.value("SELECT count(*) FROM events")) == (["c"], 0)
