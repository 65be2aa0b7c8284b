"""The tables, their record of all that was committed, and the sessions that write them."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Self

import psycopg

from harness import Database
from harness.postgres import PostgresSession
from stress.sources import SOURCES, TABLES, Source

#: The columns whose values are compared, after `id` and `version`.
VALUES = "changed_at, amount, ratio, note, scan, doc"

_SHARED = f"""
CREATE TABLE history (
    origin text, id bigint, version int, changed_at timestamptz, amount numeric, ratio float8,
    note text, scan bytea, doc jsonb, bad boolean, marked boolean);
CREATE TABLE raised (origin text, event_id bigint, id text, verb text, at timestamptz);
CREATE FUNCTION remember_event() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO raised
    VALUES (TG_ARGV[0], NEW.event_id, NEW.object_key, NEW.object_function, NEW.event_time);
    RETURN NULL;
END $$;
CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO history
    SELECT TG_ARGV[0], id, version, {VALUES}, bad, done FROM (SELECT NEW.*) AS written;
    RETURN NULL;
END $$;
-- Holds up a read for as long as another session has the lock.
CREATE FUNCTION gate() RETURNS boolean STABLE LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_advisory_xact_lock_shared(1);
    RETURN true;
END $$"""

_TABLE = """
CREATE TABLE {0} (
    id bigserial PRIMARY KEY,
    version int NOT NULL DEFAULT 1,
    changed_at timestamptz NOT NULL DEFAULT now(),
    amount numeric(30, 6) DEFAULT round(random()::numeric * 123456789012345678901.234567, 6),
    ratio float8 DEFAULT random() * 1e-7,
    note text DEFAULT nullif(left(E'Zoë "\\\\\\n€😀', (random() * 10)::int), 'Z'),
    scan bytea DEFAULT float8send(random()),
    doc jsonb DEFAULT jsonb_build_object('n', (random() * 1e18)::bigint),
    bad boolean NOT NULL DEFAULT false,
    done boolean NOT NULL DEFAULT false);
CREATE TRIGGER remember AFTER INSERT OR UPDATE ON {0} FOR EACH ROW EXECUTE FUNCTION remember({0})"""

_KINDS = {source.table: source.kind for source in SOURCES}


def create_tables(database: Database) -> None:
    database.execute(_SHARED)
    for table, kind in _KINDS.items():
        database.execute(_TABLE.format(table))
        if kind == "query":
            database.execute(f"CREATE INDEX ON {table} (id) WHERE NOT done")
        elif kind != "events":
            database.execute(f"CREATE INDEX ON {table} (changed_at, id)")


def remember_events(database: Database, source: Source) -> None:
    database.execute(f"""
        CREATE TRIGGER remember AFTER INSERT ON {source.event_table}
        FOR EACH ROW EXECUTE FUNCTION remember_event({source.table})""")


class Writers:
    """Sessions that insert, update and delete, stay open for a while, commit out of order and roll
    back. They wait out any outage, and only `history` knows which of their commits held."""

    _SESSIONS = 4

    def __init__(self, url: str, seed: int, pause: float, most_rows: int) -> None:
        """A session rests for about `pause` seconds, then adds up to `most_rows` to each table."""
        self._url, self._seed, self._pause, self._most_rows = url, seed, pause, most_rows
        self._done = threading.Event()
        self._threads = ThreadPoolExecutor(self._SESSIONS)

    def __enter__(self) -> Self:
        self._work = [self._threads.submit(self._write, n) for n in range(self._SESSIONS)]
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        for work in self._work:
            work.result()

    def _write(self, number: int) -> None:
        chance = random.Random(f"{self._seed} {number}")
        while not self._done.wait(0.2):
            with suppress(psycopg.Error), PostgresSession(self._url) as session:
                while not self._done.wait(chance.uniform(0, 2 * self._pause)):
                    # Drawing an id, or the time, long before the row is written is the hard case.
                    [(drawn,)] = session.connection.execute(
                        "BEGIN; SELECT nextval('orders_id_seq')"
                    ).set_result(1)
                    self._done.wait(chance.expovariate(30))
                    changes = [self._changes(table, chance) for table in TABLES]
                    session.execute(f"INSERT INTO orders (id) VALUES ({drawn});" + "".join(changes))
                    long = chance.random() < 0.02
                    self._done.wait(chance.uniform(0.5, 2.5) if long else chance.expovariate(20))
                    session.execute("ROLLBACK" if chance.random() < 0.1 else "COMMIT")

    def _changes(self, table: str, chance: random.Random) -> str:
        rows = chance.randint(1, self._most_rows)
        sql = f"INSERT INTO {table} SELECT FROM generate_series(1, {rows});"
        # One of the newest rows, since those are the ones in flight.
        recent = f"""(
            SELECT id FROM {table} WHERE NOT bad ORDER BY id DESC
            OFFSET {rows + chance.randrange(12)} LIMIT 1 FOR UPDATE SKIP LOCKED)"""
        if chance.random() < 0.5:
            sql += f"""
                UPDATE {table}
                SET version = version + 1, changed_at = now(), amount = DEFAULT, done = false
                WHERE id = {recent};"""
        elif _KINDS[table] == "events" and chance.random() < 0.3:
            sql += f"DELETE FROM {table} WHERE id = {recent};"
        return sql
