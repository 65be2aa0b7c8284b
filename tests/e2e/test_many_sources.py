"""Sources share threads and connections, and slow ones keep to their share."""

import contextlib
import threading
from http.client import HTTPConnection

import pytest

import shop
from harness import HOST, READER, Reply, wait_until
from harness.probes import Probes


def crowd(pg, count, **database):
    """Sources `t0` and so on, on tables of the same names, each with a file of that name."""
    names = [f"t{number}" for number in range(count)]
    pg.execute(
        "".join(f"CREATE TABLE {name} (id serial PRIMARY KEY, item text);" for name in names)
    )
    config = shop.config(pg, {name: shop.file(name) for name in names}, database)
    config["sources"] = {name: shop.source(table=name, to=name, every="1s") for name in names}
    return names, config


def connections(pg, condition="true"):
    return pg.value(
        f"""SELECT count(*) FROM pg_stat_activity
            WHERE usename = %s AND datname = current_database() AND {condition}""",
        [READER.user],
    )


def test_a_hundred_sources_share_ten_connections(rowcall, pg):
    names, config = crowd(pg, 100)
    rowcall.configure(config)
    service = shop.start(rowcall)
    pg.execute("".join(f"INSERT INTO {name} (item) VALUES ('tea');" for name in names))
    for name in names:
        shop.await_ids(rowcall, [1], name)
    # On a busy machine, one that was evicted may not have gone yet.
    wait_until(lambda: 1 <= connections(pg) <= 10)
    assert service.sanitized or service.peak_megabytes < 60


def test_scrapes_take_their_memory_once(rowcall, sqlite):
    shop.create(sqlite)
    probes = Probes()
    sources = {f"s{number}": shop.source(enabled=False) for number in range(1000)}
    rowcall.configure(shop.config(sqlite) | {"console": probes.address, "sources": sources})
    service = shop.start(rowcall)
    probes.scrape()
    before = service.peak_megabytes
    with contextlib.ExitStack() as cleanup:
        # Each connection has a thread, which keeps to one of malloc's arenas.
        for _ in range(8):
            scraper = cleanup.enter_context(contextlib.closing(HTTPConnection(HOST, probes.port)))
            scraper.request("GET", "/metrics")
            assert b'source="s999"' in scraper.getresponse().read()
    assert service.sanitized or service.peak_megabytes < before + 10


def test_a_cancelled_read_gives_up_its_session_before_its_place(rowcall, pg):
    names, config = crowd(pg, 12, max_connections=4, timeout="1h")
    pg.begin().execute(f"LOCK {', '.join(names)}")
    rowcall.configure(config)
    shop.start(rowcall)
    sessions, counts = set(), []

    def have_come_and_gone():
        pids = pg.column("SELECT pid FROM pg_stat_activity WHERE usename = %s", [READER.user])
        counts.append(connections(pg))
        sessions.update(pids)
        return len(sessions) >= 10

    wait_until(have_come_and_gone)
    # On a busy machine, one may outstay the wait for it.
    assert max(counts) <= 4 + 1


@pytest.mark.parametrize("schedule", [{"every": "200ms"}, {"every": "1h"}])
def test_locked_tables_leave_connections_to_the_others(rowcall, pg, schedule):
    # Nothing times out within the test, so only the pool can let `t0` through.
    (healthy, *locked), config = crowd(pg, 9, max_connections=4, timeout="1h")
    for name in locked:
        shop.add(pg, table=name)
        config["sources"][name] |= schedule
    locker = pg.begin()
    locker.execute(f"LOCK {', '.join(locked)}")
    rowcall.configure(config)
    shop.start(rowcall)
    wait_until(lambda: connections(pg, "wait_event_type = 'Lock'") >= 2)
    for last in 1, 2:
        shop.add(pg, table=healthy)
        shop.await_ids(rowcall, shop.up_to(last), healthy)
    assert rowcall.status(locked[-1])["lag_seconds"] > 0

    # A poll that was evicted is made again, even if the next is not due.
    locker.commit()
    for name in locked:
        shop.await_ids(rowcall, [1], name)


def test_a_frozen_sink_holds_up_no_other_source(rowcall, pg, receiver):
    (healthy, *frozen), config = crowd(pg, 9, max_connections=4, timeout="1h")
    released = threading.Event()
    receiver.respond = lambda _: released.wait(60) and Reply()
    config["databases"]["shop"]["url"] = pg.url
    config["sinks"] |= shop.web(receiver)
    for number, name in enumerate(frozen):
        shop.add(pg, table=name)
        source = config["sources"][name] | {"to": "web"}
        if number % 2 == 1:
            # A query source keeps its connection while it waits for the sink.
            del source["table"]
            source["query"] = {
                "poll": f"SELECT id FROM {name}",
                "after_row": f"DELETE FROM {name} WHERE id = ?",
                "timeout": "1h",
            }
        config["sources"][name] = source
    rowcall.configure(config)
    shop.start(rowcall)
    wait_until(lambda: len(receiver.requests) >= 4)
    for last in 1, 2:
        shop.add(pg, table=healthy)
        shop.await_ids(rowcall, shop.up_to(last), healthy)
    released.set()
    wait_until(lambda: len(receiver.requests) == len(frozen))
