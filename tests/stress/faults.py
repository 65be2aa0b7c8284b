"""The faults. Each strikes one target, lasts a while and is then undone."""

import random
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import psycopg

from harness import OWNER, Proxy, wait_until
from harness.clock import FakeClock
from harness.disks import SmallDisks
from harness.postgres import PostgresSession
from harness.server import Server
from stress.pipeline import PATIENCE, Pipeline
from stress.servers import Servers
from stress.sources import TABLES

#: How far the database's clock strays, in seconds. A table source is only promised to find rows
#: that are dated less than `late_window` behind the newest.
CLOCK_RANGE = 120

_Errors = tuple[type[Exception], ...]
#: What a statement meets while another fault has renamed its table or a column.
_RENAMED: _Errors = psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn


@dataclass
class Scene:
    """What one fault works with."""

    pipeline: Pipeline
    chance: random.Random
    #: The soak has neither.
    disks: SmallDisks | None = None
    clock: FakeClock | None = None

    @property
    def servers(self) -> Servers:
        return self.pipeline.servers

    @cached_property
    def table(self) -> str:
        return self.chance.choice(TABLES)

    def linger(self, longest: float = 1.5) -> None:
        time.sleep(self.chance.uniform(0.1, longest))

    def execute(self, sql: str, url: str | None = None, passing: _Errors = ()) -> None:
        """Tries until it has worked, through outages and the errors that are `passing`. A commit
        may go unanswered, so `sql` must bear repeating."""

        def done() -> bool:
            with (
                suppress(psycopg.OperationalError, *passing),
                PostgresSession(url or self.pipeline.database.url) as session,
            ):
                session.execute(sql)
                return True
            return False

        wait_until(done, PATIENCE, sql)


@dataclass(frozen=True)
class Fault:
    name: str
    #: Faults overlap only if their targets differ.
    target: str
    weight: float
    strike: Callable[[Scene], None]
    #: Whether an ordinary sink may get repeats: after it, or after a stop that meets it.
    excuses_repeats: bool = False


def _kill(scene: Scene) -> None:
    scene.pipeline.service.kill()
    scene.pipeline.start()


def _kill_twice(scene: Scene) -> None:
    _kill(scene)
    scene.linger(0.7)
    _kill(scene)


def _suspend(scene: Scene) -> None:
    scene.pipeline.service.signal(signal.SIGSTOP)
    scene.linger(2.5)
    scene.pipeline.service.signal(signal.SIGCONT)


def _stop(scene: Scene) -> None:
    scene.pipeline.service.terminate()
    scene.pipeline.start()


def _reload(scene: Scene) -> None:
    pipeline = scene.pipeline
    unpooled = [source for source in pipeline.sources if source.database != "pooled"]
    for source in scene.chance.sample(unpooled, 2):
        pipeline.every_ms[source.name] ^= 1
    pipeline.configure()
    before = pipeline.service.log.count("Reloaded")
    pipeline.service.signal(signal.SIGHUP)
    wait_until(lambda: pipeline.service.log.count("Reloaded") > before, PATIENCE, "the reload")


def _outage(server: Callable[[Servers], Server], end: str) -> Callable[[Scene], None]:
    def strike(scene: Scene) -> None:
        getattr(server(scene.servers), end)()
        scene.linger(0.5)
        server(scene.servers).start()

    return strike


def _freeze(victim: Callable[[Servers], Server | Proxy]) -> Callable[[Scene], None]:
    def strike(scene: Scene) -> None:
        victim(scene.servers).freeze()
        # Now and then past the time after which a transaction is given up.
        scene.linger(5 if scene.chance.random() < 0.15 else 1.5)
        victim(scene.servers).thaw()

    return strike


def _cut(link: Callable[[Servers], Proxy]) -> Callable[[Scene], None]:
    def strike(scene: Scene) -> None:
        # The pause gathers requests and answers on the wire, so that the cut leaves doubts.
        link(scene.servers).freeze()
        scene.linger(0.4)
        link(scene.servers).cut()
        link(scene.servers).thaw()

    return strike


def _end_sessions(scene: Scene) -> None:
    scene.execute("""
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name LIKE 'rowcall%' AND datname = current_database()""")


def _pause_replay(scene: Scene) -> None:
    scene.execute("SELECT pg_wal_replay_pause()", scene.servers.replica.url)
    scene.linger(2.5)
    scene.execute("SELECT pg_wal_replay_resume()", scene.servers.replica.url)


def _conflict(scene: Scene) -> None:
    """Holds a read on the replica until the replay of a lock ends it."""
    url = scene.pipeline.database.url_for(OWNER, port=scene.servers.replica.port)
    waiting = "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with PostgresSession(url) as gate:
        gate.execute("SELECT pg_advisory_lock(1)")
        wait_until(lambda: gate.value(waiting), PATIENCE, "a read of the replica")
        scene.execute("BEGIN; LOCK orders; COMMIT", passing=_RENAMED)
        wait_until(lambda: not gate.value(waiting), PATIENCE, "the recovery conflict")


def _fill_files(scene: Scene) -> None:
    assert scene.disks
    with scene.disks.full("files"):
        scene.linger(2.5)


def _fill_state(scene: Scene) -> None:
    assert scene.disks
    # SQLite would go on in the room that its log already has.
    checkpoint = ["sqlite3", "state/state.db", ".timeout 2000", "PRAGMA wal_checkpoint(TRUNCATE)"]
    subprocess.run([*scene.disks.launcher, *checkpoint], capture_output=True)
    with scene.disks.full("state"):
        scene.linger(2.5)


def _alter(*statements: str) -> Callable[[Scene], None]:
    def strike(scene: Scene) -> None:
        for number, statement in enumerate(statements):
            if number:
                scene.linger(1)
            with suppress(psycopg.errors.UndefinedColumn):
                scene.execute(statement.format(scene.table))

    return strike


def _set_own_clock(scene: Scene) -> None:
    assert scene.clock
    scene.pipeline.own_clock_was_set = True
    scene.clock.set(scene.chance.choice([-1, 1]) * scene.chance.choice([90, 7200, 3 * 86400]))
    time.sleep(1)
    scene.linger()
    # Kafka refuses messages that are dated more than an hour ahead.
    scene.clock.set(scene.chance.randint(-1800, 1800))


def _set_database_clock(scene: Scene) -> None:
    scene.pipeline.database_clock_was_set = True
    scene.servers.primary_clock.set(scene.chance.randint(0, CLOCK_RANGE))


def _write_bad_row(scene: Scene) -> None:
    scene.execute(f"INSERT INTO {scene.table} (bad) VALUES (true)", passing=_RENAMED)


_ADD = "ALTER TABLE {0} ADD IF NOT EXISTS extra int DEFAULT 7"
_DROP = "ALTER TABLE {0} DROP IF EXISTS extra"
_RETYPE = "ALTER TABLE {0} ALTER amount TYPE numeric(32, 8), ALTER version TYPE bigint"
_TYPE_BACK = "ALTER TABLE {0} ALTER amount TYPE numeric(30, 6), ALTER version TYPE int"
_RENAME = "ALTER TABLE {0} RENAME note TO remark", "ALTER TABLE {0} RENAME remark TO note"
_HIDE = "ALTER TABLE IF EXISTS {0} RENAME TO away", "ALTER TABLE IF EXISTS away RENAME TO {0}"

FAULTS = [
    Fault("rowcall killed", "rowcall", 11, _kill, True),
    Fault("rowcall killed again as it recovers", "rowcall", 4, _kill_twice, True),
    Fault("rowcall suspended", "rowcall", 3, _suspend),
    Fault("rowcall stopped", "rowcall", 4, _stop),
    Fault("rowcall reloaded", "rowcall", 3, _reload),
    Fault("database restarted", "database", 2, _outage(lambda s: s.primary, "stop")),
    Fault("database crashed", "database", 3, _outage(lambda s: s.primary, "crash")),
    Fault("database sessions ended", "database", 4, _end_sessions),
    Fault("database link cut", "link", 7, _cut(lambda s: s.primary_link)),
    Fault("database link frozen", "link", 4, _freeze(lambda s: s.primary_link)),
    Fault("PgBouncer killed", "pooler", 3, _outage(lambda s: s.pooler, "kill")),
    Fault("PgBouncer frozen", "pooler", 3, _freeze(lambda s: s.pooler)),
    Fault("replica crashed", "replica", 1.5, _outage(lambda s: s.replica, "crash")),
    Fault("replay paused", "replica", 3, _pause_replay),
    Fault("recovery conflict", "replica", 2, _conflict),
    Fault("broker restarted", "broker", 0.6, _outage(lambda s: s.kafka, "stop"), True),
    Fault("broker killed", "broker", 1.2, _outage(lambda s: s.kafka, "kill"), True),
    Fault("broker frozen", "broker", 3, _freeze(lambda s: s.kafka)),
    Fault("broker link cut", "broker link", 6, _cut(lambda s: s.kafka.proxy)),
    Fault("broker link frozen", "broker link", 3, _freeze(lambda s: s.kafka.proxy)),
    Fault("disk full under the state", "state", 4, _fill_state, True),
    Fault("disk full under the files", "files", 4, _fill_files),
    Fault("column added and dropped", "schema", 2, _alter(_ADD, _DROP)),
    Fault("columns retyped and back", "schema", 2, _alter(_RETYPE, _TYPE_BACK)),
    Fault("column renamed and back", "schema", 1.5, _alter(*_RENAME)),
    Fault("table renamed and back", "schema", 1.5, _alter(*_HIDE)),
    Fault("table rewritten", "schema", 2, _alter("VACUUM FULL {0}")),
    Fault("rowcall's clock set", "clock", 4, _set_own_clock),
    Fault("database's clock set", "database's clock", 3, _set_database_clock),
    Fault("bad row", "rows", 3, _write_bad_row),
]
