"""Keeps what it takes to explain a finding, before the servers and the disks are gone."""

import json
import logging
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from stress.pipeline import Pipeline

log = logging.getLogger(__name__)


def keep_evidence(pipeline: Pipeline, home: Path) -> None:
    """Fills `evidence` in rowcall's folder. `home` is that folder as rowcall sees it."""
    folder = pipeline.rowcall.folder / "evidence"
    folder.mkdir()
    servers = pipeline.servers

    def write(name: str, records: Iterable[object]) -> None:
        with (folder / f"{name}.jsonl").open("w") as file:
            file.writelines(json.dumps(record, default=str) + "\n" for record in records)

    def table(name: str) -> None:
        write(name, pipeline.database.column(f"SELECT to_json(t) FROM {name} t"))

    def topic(source: str) -> None:
        records = servers.kafka.read(pipeline.topics[source])
        write(f"kafka.{source}", ([r.partition, r.offset, r.headers, r.json()] for r in records))

    tables = {"history", "raised", "pg_stat_activity", *(s.table for s in pipeline.sources)}
    tables |= {s.event_table for s in pipeline.sources if s.kind == "events"}
    logs = {"primary": servers.primary, "replica": servers.replica, "pooler": servers.pooler}
    for name, server in {**logs, "kafka": servers.kafka}.items():
        (folder / f"{name}.log").write_text(server.log)
    no_sockets = shutil.ignore_patterns("*.sock")
    steps: list[Callable[[], object]] = [
        *(
            partial(shutil.copytree, home / name, folder / name, ignore=no_sockets)
            for name in ("state", "files")
        ),
        *(partial(table, name) for name in tables),
        *(partial(topic, source.name) for source in pipeline.sources),
    ]
    for step in steps:
        try:
            step()
        except Exception as error:  # A leg that broke off may have left a server down.
            log.warning("Some evidence is missing: %r", error)
