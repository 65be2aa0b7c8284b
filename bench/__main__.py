import argparse
import os
import platform
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import (
    console,
    drivers,
    events,
    exactly_once,
    formats,
    instances,
    many,
    marking,
    sinks,
    tables,
)
from bench.rig import Rig
from bench.rounds import Suite, compare
from harness import Postgres, Rowcall

SUITES: dict[str, Suite] = {
    "file": tables.into_a_file,
    "kafka": tables.into_kafka,
    "flows": tables.through_flows,
    "marking": marking.marking,
    "children": events.children,
    "events": events.events,
    "mariadb": drivers.from_mariadb,
    "odbc": drivers.through_odbc,
    "exactly_once": exactly_once.against_ordinary,
    "sinks": sinks.into_every_sink,
    "formats": formats.every_format,
    "overview": console.overview,
    "console": console.beside_a_drain,
}

#: These measure something other than a rate, and print their own tables.
REPORTS: dict[str, Callable[[Rig, Rowcall, int], None]] = {
    "many": lambda rig, rowcall, _: many.many(rig.database, rowcall, rig.scale),
    "instances": instances.handovers,
}


def main() -> None:
    names = [*SUITES, *REPORTS]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--rounds", type=int, default=5, help="interleaved rounds (5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows (1)")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(names):
        parser.error(f"there is no suite {', '.join(unknown)}")

    settings = {"shared_buffers": "1GB", "max_wal_size": "8GB", "autovacuum": "off"}
    with (
        Postgres(fsync=True, settings=settings) as server,
        server.database() as database,
        tempfile.TemporaryDirectory() as folder,
        Rowcall(Path(folder)) as rowcall,
    ):
        version = server.value("SHOW server_version").split()[0]
        print(f"{os.cpu_count()} cores, {platform.machine()}, PostgreSQL {version} on loopback.")
        print(f"Medians of {arguments.rounds} interleaved rounds, with the slowest and fastest.")
        rig = Rig(database, rowcall, arguments.scale)
        for name in arguments.suites or names:
            if name in REPORTS:
                REPORTS[name](rig, rowcall, arguments.rounds)
                continue
            with SUITES[name](rig) as comparison:
                compare(comparison, arguments.rounds)


main()
