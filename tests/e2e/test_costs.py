"""What rowcall asks of a database and a disk, counted rather than timed."""

import re
from pathlib import Path

import pytest

import shop
from harness import OWNER, wait_until
from harness.probes import Probes
from harness.wire import Wire
from tables import Source, numbered_table


@pytest.fixture
def wire(postgres):
    with Wire(postgres.port) as wire:
        yield wire


@pytest.fixture
def url(pg, wire):
    return pg.url_for(port=wire.port, sslmode="disable")


def round_trips(wire, work):
    before = wire.round_trips
    work()
    return wire.round_trips - before


@pytest.mark.parametrize("key", ["id", "id, part"])
def test_dead_letters_are_retried_in_pages(rowcall, pg, wire, url, key):
    pg.execute(f"""
        CREATE TABLE t (id int, part text, v text, PRIMARY KEY ({key}));
        INSERT INTO t SELECT n, 'a', 'old' FROM generate_series(1, 3000) n""")
    failing = {"pause_after": 5000, "flow": [{"filter": "error('No.')"}]}
    Source(rowcall, pg, url=url, source=failing).poll(expect=1)
    pg.execute("DELETE FROM t WHERE id % 3 = 0; UPDATE t SET v = 'new'")

    source = Source(rowcall, pg, url=url, source={"flow": [{"filter": "row.id ~= 7 or error()"}]})
    assert round_trips(wire, lambda: rowcall("dead-letters", "retry", "t", expect=1)) < 100
    assert [(row["id"], row["v"]) for row in source.rows()] == [
        (n, "new" if n % 3 else "old") for n in range(1, 3001) if n != 7
    ]
    [letter] = rowcall("dead-letters", "list", "t", "--json").json()
    assert (letter["number"], letter["row"]["v"]) == (7, "new")


def test_parking_does_not_write_all_over_the_state(rowcall, sqlite):
    rows = 60_000
    shop.create(sqlite)
    shop.add(sqlite, rows, "NULL")
    rowcall.configure(shop.config(sqlite, message={"column": "item"}, pause_after=rows + 1))
    service = shop.start(rowcall)
    shop.await_status(rowcall, dead_letters=rows)
    [writes] = re.findall(r"syscw: (\d+)", Path(f"/proc/{service.pid}/io").read_text())
    assert int(writes) < rows / 2


@pytest.mark.parametrize("between", [10, 100])
def test_late_rows_in_many_gaps_take_one_pass(rowcall, pg, wire, url, between):
    period, gaps = between + 20, 20_000 // between
    numbered_table(pg)
    pg.execute(f"""
        INSERT INTO t (id) SELECT n FROM generate_series(1, {gaps * period + 1}) n
        WHERE (n - 1) % {period} < {between}""")
    source = Source(rowcall, pg, url=url)
    source.poll()
    idle = round_trips(wire, source.poll)
    late = list(range(period, gaps * period + 1, period))
    pg.execute("INSERT INTO t (id) SELECT unnest(%s::int[])", [late])
    assert round_trips(wire, source.poll) <= idle + 12
    assert idle < 80
    assert source.values()[20_001:] == late


def test_marking_describes_its_statements_once(rowcall, pg, wire):
    shop.create(pg, 40)
    config = shop.config(pg, rows_per_poll=2, drain=True)
    config["databases"]["shop"]["url"] = pg.url_for(OWNER, port=wire.port, sslmode="disable")
    source = config["sources"]["orders"]
    del source["table"]
    source["query"] = {
        "poll": "SELECT * FROM orders ORDER BY id",
        "after_row": "DELETE FROM orders WHERE id = ?",
    }
    rowcall.configure(config)
    rowcall("poll")
    assert shop.ids(rowcall) == shop.up_to(40)
    assert wire.descriptions < 40


def test_many_sources_describe_their_statements_once(rowcall, pg, wire, url):
    names = [f"t{number}" for number in range(40)]
    pg.execute("".join(f"CREATE TABLE {name} AS SELECT 1 AS id;" for name in names))
    sources = {name: shop.source(table=name, cron=shop.NEVER) for name in names}
    rowcall.configure(shop.config(pg, database={"url": url}) | {"sources": sources})
    shop.start(rowcall)
    for _ in range(3):
        rowcall("poll")
    before = wire.descriptions
    rowcall("poll")
    # A few of the catalogue's are for each connection.
    assert wire.descriptions - before < len(names) / 2


def checked_at_every_poll(rowcall, pg, url, **table):
    """A running source whose newest row is gone. Gives it, and a way to wait for its polls."""
    source = Source(rowcall, pg, url=url, **table)
    source.poll()
    pg.execute("DELETE FROM t WHERE id = (SELECT max(id) FROM t)")
    probes = Probes()
    rowcall.config_file.write_text(f"{rowcall.config_file.read_text()}console: {probes.address}\n")
    source.run()

    def polls():
        return probes.scrape().value("rowcall_source_polls_total")

    def await_polls(count):
        first = polls()
        return wait_until(lambda: (last := polls()) >= first + count and last) - first

    source.poll()
    await_polls(4)
    return source, await_polls


def test_an_unchanged_table_is_verified_with_one_statement(rowcall, pg, wire, url):
    numbered_table(pg, 3)
    _, await_polls = checked_at_every_poll(rowcall, pg, url)
    before = wire.round_trips
    polls = await_polls(10)
    assert wire.round_trips - before <= 5 * (polls + 3)


REFILL = "INSERT INTO t (id, v) SELECT n, 'other' FROM generate_series(1, 9) n"


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (f"TRUNCATE t; {REFILL}", "truncated or made anew"),
        (f"ALTER TABLE t RENAME TO old; CREATE TABLE t (LIKE old); {REFILL}", "made anew"),
        ("ALTER TABLE t ENABLE ROW LEVEL SECURITY", "row-level security"),
        ("ALTER SEQUENCE t_id_seq INCREMENT -1", "counts down"),
        (
            "CREATE SEQUENCE down INCREMENT -1; ALTER TABLE t ALTER id SET DEFAULT nextval('down')",
            "counts down",
        ),
    ],
)
def test_that_statement_shows_a_change(rowcall, pg, url, change, error):
    numbered_table(pg, 3)
    source, _ = checked_at_every_poll(rowcall, pg, url)
    pg.execute(change)
    source.fails_with(error)


def test_that_statement_shows_a_new_partition(rowcall, pg, url):
    pg.execute("""
        CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (1) TO (4);
        INSERT INTO t VALUES (1), (2), (3)""")
    source, await_polls = checked_at_every_poll(rowcall, pg, url, order_wait="forever")
    pg.execute("CREATE TABLE high PARTITION OF t FOR VALUES FROM (4) TO (9)")
    await_polls(2)
    writer = pg.begin()
    writer.execute("INSERT INTO high VALUES (4)")
    pg.execute("INSERT INTO t VALUES (5)")
    source.until(lambda status: status["held_by"])
    writer.commit()
    source.delivers([1, 2, 3, 4, 5])
