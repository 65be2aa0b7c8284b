"""Through ODBC a backlog is read on two connections at once, which must change nothing else."""

import random

import pytest

from harness import READER
from tables import Source, series
from test_odbc import odbc_url

ROWS = 20_000

#: How the ids of a table are spread.
SPREADS = {
    "dense": "n",
    "even": "n * 7",
    "thinning": "n + (n / 3000) * (n / 3000) * n",
    "thickening": "CASE WHEN n < 9000 THEN n * 1000 ELSE 9000000 + n END",
    "at_the_end_of_the_type": f"2147483647 - 3 * ({ROWS} - n)",
}


def fill(db, spread="n"):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, v text)")
    rows = f"SELECT {spread}, 'row' FROM " + (
        f"(SELECT seq AS n FROM seq_1_to_{ROWS}) s" if db.kind == "mariadb" else "s"
    )
    db.execute(f"INSERT INTO t {'' if db.kind == 'mariadb' else series(1, ROWS)} {rows}")
    return db.column("SELECT id FROM t ORDER BY id")


def readers(source):
    """The sessions that gave the rows."""
    return set(source.values("session"))


def with_sessions(rowcall, pg):
    select = "SELECT id, pg_backend_pid() AS session FROM t"
    return Source(rowcall, pg, url=odbc_url(pg), select=select, key="id")


@pytest.mark.parametrize("spread", SPREADS)
def test_every_row_comes_once_and_in_order_however_ids_are_spread(rowcall, pg, spread):
    ids = fill(pg, SPREADS[spread])
    source = with_sessions(rowcall, pg)
    source.delivers(ids)
    assert len(readers(source)) == 2


@pytest.mark.parametrize("fixture", ["maria", "sqlite"])
def test_other_drivers_give_the_same(rowcall, request, fixture):
    db = request.getfixturevalue(fixture)
    ids = fill(db, "n * 3")
    Source(rowcall, db, url=odbc_url(db)).delivers(ids)


def test_gaps_in_either_half_are_waited_for_and_then_watched(rowcall, pg):
    ids = fill(pg)
    missing = sorted(random.Random(1).sample(ids[2000:], 300))
    pg.execute("DELETE FROM t WHERE id = ANY (%s)", [missing])
    writer = pg.begin()
    writer.execute("INSERT INTO t VALUES (%s)", [missing[0]])
    source = Source(rowcall, pg, url=odbc_url(pg))
    source.poll(expect=None)
    assert source.values() == ids[: missing[0] - 1]

    writer.commit()
    present = pg.column("SELECT id FROM t ORDER BY id")
    source.delivers(present)
    pg.execute("INSERT INTO t SELECT unnest(%s::integer[])", [missing[1:]])
    source.poll()
    assert sorted(source.values()) == ids


def test_a_pool_of_one_connection_is_enough(rowcall, pg):
    ids = fill(pg)
    source = with_sessions(rowcall, pg)
    rowcall.configure(
        {
            "databases": {"db": {"url": source.url, "max_connections": 1}},
            "sinks": {"out": {"file": {"path": "out"}}},
            "sources": {"t": {"database": "db", "table": source.table, "to": "out"}},
        }
    )
    source.delivers(ids)
    assert len(readers(source)) == 1


def test_a_server_that_allows_one_connection_is_enough(rowcall, pg):
    ids = fill(pg)
    source = with_sessions(rowcall, pg)
    pg.execute(f"ALTER ROLE {READER.user} CONNECTION LIMIT 1")
    try:
        source.poll()
    finally:
        pg.execute(f"ALTER ROLE {READER.user} CONNECTION LIMIT -1")
    assert source.values() == ids
    assert len(readers(source)) == 1
