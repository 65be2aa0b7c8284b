"""Sources, when rowcall's clock or the database's is set."""

import pytest

import shop
from harness.clock import FakeClock
from tables import Source, put_at, timed_table
from test_event_clocks import own_clock

DAY = 86_400


@pytest.mark.parametrize("watermark", ["id", "at"])
def test_a_clock_that_is_set_ahead_does_not_end_the_watch_for_late_rows(
    rowcall, sqlite, tmp_path, watermark
):
    sqlite.execute("CREATE TABLE t (id integer PRIMARY KEY, at text)")
    source = Source(rowcall, sqlite, watermark=watermark)
    clock = FakeClock(tmp_path / "clock")
    rowcall.env |= clock.env
    for days, rows in (0, [1, 4, 6]), (2, [7]), (4, [3]):
        clock.set(days * DAY)
        source.run()
        shop.await_polls(rowcall, source="t")
        for row in rows:
            sqlite.execute("INSERT INTO t VALUES (%s, %s)", [row, f"2024-01-01 12:00:0{row}"])
            source.poll()
        source.service.terminate()
    assert source.values() == [1, 4, 6, 7, 3]


def test_a_rewrite_raises_no_alarm_while_the_databases_clock_is_behind(rowcall, pg):
    timed_table(pg)
    source = Source(rowcall, pg, watermark="at")
    put_at(pg, "2024-01-01 12:01:00", *range(40))
    source.poll()
    source.run()
    for first in 40, 80, 120:
        put_at(pg, "2024-01-01 12:00:00", *range(first, first + 40))
        source.poll()
    pg.execute("VACUUM FULL t")
    source.delivers(range(160))


@pytest.mark.parametrize("overtaken", [False, True], ids=["ahead", "overtaken"])
def test_a_rewrite_raises_no_alarm_after_rows_that_were_dated_in_the_future(rowcall, pg, overtaken):
    timed_table(pg)
    source = Source(rowcall, pg, watermark="at").run()
    put_at(pg, "2024-01-01 12:00:00", *range(40))
    source.poll()
    soon = pg.value("SELECT now() + %s::interval", ["2s" if overtaken else "1h"])
    for at, first in (soon, 40), ("2100-01-01", 80), ("2100-01-02", 120):
        put_at(pg, at, *range(first, first + 40))
        source.poll()
    source.until(lambda status: status["read_up_to"].endswith("79" if overtaken else "39"))
    pg.execute("VACUUM FULL t")
    source.delivers(range(160))


def test_passing_a_row_that_was_sent_ahead_raises_no_alarm_after_a_deletion(rowcall, pg):
    timed_table(pg)
    set_clock = own_clock(pg)
    source = Source(rowcall, pg, watermark="at")
    set_clock("2024-01-01 12:00:10")
    for row, second in (1, 1), (2, 2), (3, 20):
        put_at(pg, f"2024-01-01 12:00:{second:02}", row)
    rowcall("poll")
    pg.execute("DELETE FROM t WHERE id = 2")
    rowcall("poll")
    set_clock("2024-01-01 12:00:30")
    rowcall("poll")
    assert rowcall.status("t")["read_up_to"].endswith(", 3")
    put_at(pg, "2024-01-01 12:00:25", 4)
    rowcall("poll")
    assert source.values() == [1, 2, 3, 4]


def test_the_schedule_goes_on_if_the_clock_is_set_back_during_an_outage(rowcall, sqlite, tmp_path):
    shop.create(sqlite, 1)
    rowcall.configure(shop.config(sqlite))
    clock = FakeClock(tmp_path / "clock")
    rowcall.env |= clock.env | {"FAKETIME_NO_CACHE": "1"}
    shop.start(rowcall)
    shop.await_ids(rowcall, [1])
    sqlite.execute("ALTER TABLE orders RENAME TO away")
    shop.await_status(rowcall, state="paused")
    clock.set(-3600)
    sqlite.execute("ALTER TABLE away RENAME TO orders")
    shop.await_status(rowcall, state="idle")
    shop.add(sqlite)
    shop.await_ids(rowcall, [1, 2])
