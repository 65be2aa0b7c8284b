"""One `rowcall run` with fresh tables, topics and state."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any, Self

from harness import HOST, OWNER, READER, PostgresDatabase, Rowcall, lines, wait_until
from harness.api import Api
from harness.probes import Probes
from stress.checker import Arrival, Excuses, Truth, check_parked, check_sink, count_repeats, detours
from stress.servers import Servers
from stress.sources import Source
from stress.workload import VALUES, create_tables, remember_events

#: Seconds without headway, once every fault is over, that count as a hang.
PATIENCE = 120


class Pipeline:
    def __init__(
        self,
        servers: Servers,
        database: PostgresDatabase,
        rowcall: Rowcall,
        sources: Sequence[Source],
        every_ms: int,
    ) -> None:
        self.servers, self.database, self.rowcall = servers, database, rowcall
        self.sources = sources
        self.probes = Probes()
        self.own_clock_was_set = self.database_clock_was_set = False
        #: Each source's interval. Changing one gives a reload something to do.
        self.every_ms = {source.name: every_ms for source in sources}
        self.topics = {source.name: f"{database.name}.{source.name}" for source in sources}
        for topic in self.topics.values():
            servers.kafka.create_topic(2, {"retention.ms": -1}, name=topic)
        create_tables(database)
        self.configure()
        for source in sources:
            if source.kind == "events":
                database.execute(rowcall("triggers", source.name).stdout)
                remember_events(database, source)
        servers.replica.catch_up()
        self.api = Api.with_new_token(rowcall, f"http://{self.probes.address}")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        (self.rowcall.folder / "log").write_text(self.log)

    @property
    def log(self) -> str:
        return "".join(run.log for run in self.rowcall.started)

    def configure(self) -> None:
        servers, url = self.servers, self.database.url_for
        kafka = {"brokers": f"{HOST}:{servers.kafka.proxy.port}"}
        # An earlier pipeline's sources had the same names, and have left their checkpoints.
        once = {"exactly_once": True, "progress_topic": f"{self.database.name}.progress"}
        once["transactional_id"] = self.database.name
        files = {s.name: {"file": {"path": f"files/{s.name}"}} for s in self.sources if not s.once}
        self.rowcall.configure(
            {
                "console": self.probes.address,
                "databases": {
                    "proxied": {"url": url(OWNER, port=servers.primary_link.port)},
                    "pooled": {"url": url(OWNER, port=servers.pooler.port, sslmode="disable")},
                    "replica": {"url": url(READER, port=servers.replica.port, sslmode="disable")},
                },
                "sinks": {
                    "ordinary": {"kafka": kafka},
                    "once": {"kafka": {**kafka, **once}},
                    **files,
                },
                "sources": {
                    source.name: source.settings(self.topics[source.name])
                    | {"every": f"{self.every_ms[source.name]}ms"}
                    for source in self.sources
                },
            }
        )

    def start(self) -> None:
        self.service = self.rowcall.start()

    def status(self) -> dict[str, Any]:
        """By source. Empty while the API does not answer."""
        if not self.service.running:
            raise AssertionError(f"rowcall ended by itself: {self.service.wait(None)}")
        with suppress(ConnectionError, HTTPException):
            if (reply := self.api.request("GET", "/sources")).status == 200:
                return {entry["name"]: entry for entry in reply.json()["sources"]}
        return {}

    def await_flow(self) -> None:
        """Waits until every source has settled further rows, and reports no error."""
        before = wait_until(self.status, PATIENCE, "the API")
        waiting = dict(before)
        deadline = time.monotonic() + PATIENCE
        while waiting:
            if time.monotonic() > deadline:
                raise AssertionError(f"These sources did not recover: {waiting}")
            time.sleep(0.2)
            for name, entry in self.status().items():
                if entry["totals"]["rows"] > before[name]["totals"]["rows"] and not entry["error"]:
                    waiting.pop(name, None)
                elif name in waiting:
                    waiting[name] = entry

    def drain(self) -> None:
        """Once the writers have ended, lets rowcall finish and stops it."""
        self.servers.replica.catch_up()
        pending = [f"{s.table} WHERE NOT done" for s in self.sources if s.kind == "query"]
        pending += [
            f"{s.event_table} WHERE event_status = 0" for s in self.sources if s.kind == "events"
        ]
        for rows in pending:
            sql = f"SELECT count(*) = 0 FROM {rows}"
            wait_until(lambda sql=sql: self.database.value(sql), PATIENCE, sql)  # type: ignore[misc]
        # This also looks at the old gaps, which `run` would come to within a minute or so.
        self.rowcall("poll", timeout=PATIENCE)
        errors = {name: entry["error"] for name, entry in self.status().items() if entry["error"]}
        self.service.terminate()
        if errors:
            raise AssertionError(f"Errors are still shown: {errors}")

    def breaches(self, home: Path, may_repeat: bool, tally: Counter[str]) -> Iterator[str]:
        """After `drain`. `home` is rowcall's folder. Adds what it has compared to `tally`."""
        log = self.log
        yield from re.findall(r".*Internal error.*", log)
        truths = {table: self._truth(table) for table in {s.table for s in self.sources}}
        tally["changes committed"] += sum(len(truth.history) for truth in truths.values())
        for source in self.sources:
            truth = truths[source.table]
            setbacks = len(re.findall(rf" error {source.name}\b| Running \d+ sources", log)) - 1
            records = self.servers.kafka.read(self.topics[source.name])
            sinks = {"Kafka": [Arrival.of(r.json(), r.partition, r.headers) for r in records]}
            if not source.once:
                sinks["file"] = [Arrival.of(line) for line in lines(home / "files" / source.name)]
            clocks = self.own_clock_was_set, self.database_clock_was_set
            excuses = Excuses(may_repeat, setbacks, *clocks, detours(source, sinks.values()))
            for sink, arrivals in sinks.items():
                tally["messages"] += len(arrivals)
                tally["flagged late"] += sum(arrival.late for arrival in arrivals)
                tally.update(count_repeats(source, arrivals))
                found = list(check_sink(source, truth, arrivals, excuses))
                strict = list(check_sink(source, truth, arrivals, replace(excuses, setbacks=0)))
                tally["out of order and unflagged after a setback"] += len(strict) - len(found)
                for promise, detail in found:
                    yield f"{source.name} to {sink}: {promise}: {detail}"
            parked = self._parked(source)
            tally["parked"] += len(parked)
            for promise, detail in check_parked(truth, parked):
                yield f"{source.name}: {promise}: {detail}"

    def _truth(self, table: str) -> Truth:
        truth = Truth({}, dict(self.database.query(f"SELECT id, version FROM {table}")))
        raised = """SELECT event_id, rank() OVER (PARTITION BY id ORDER BY event_id)
                    FROM raised WHERE origin = %s"""
        truth.events = {b"%d" % event: n for event, n in self.database.query(raised, [table])}
        history = f"SELECT id, version, bad, marked, {VALUES} FROM history WHERE origin = %s"
        for row, version, bad, marked, *values in self.database.query(history, [table]):
            truth.history[row, version] = tuple(values)
            if bad:
                truth.bad.add(row)
            if marked:
                truth.marked.add((row, version))
        return truth

    def _parked(self, source: Source) -> list[int | str]:
        letters = self.rowcall("dead-letters", "list", source.name, "--json").json()
        reasons = [letter["reason"] for letter in letters]
        return [int(bad[1]) if (bad := re.search(r"Bad row (\d+)", r)) else r for r in reasons]
