"""The commands and the API's main routes, with one source and with 1,000."""

import time
from collections.abc import Mapping, Sequence
from itertools import islice
from statistics import median
from subprocess import DEVNULL, PIPE, Popen

from bench.rig import require
from bench.tables import MIXED_COLUMNS
from bench.wide.desk import Desk, heading, line, table_source
from harness import HOST, reserve_port, wait_until
from harness.api import Api

_REPEATS = 3
_TABLE = table_source("t")
_EVENTS = {"events": {"table": "events", "objects": {"Order": {"table": "t"}}}}
_CONNECTOR = """
name=s
connection.url=jdbc:postgresql://localhost/db
mode=incrementing
incrementing.column.name=id
table.whitelist=t
topic.prefix=db-
"""


def _crowds(desk: Desk) -> list[int]:
    desk.create("t", MIXED_COLUMNS, 100)
    return [1, max(desk.scaled(1000), 2)]


def _configure(desk: Desk, count: int, kind: Mapping[str, object] = _TABLE, **top: object) -> None:
    source = {"database": "db", "to": "out", "every": "1h", **kind}
    names = ["s", *(f"s{number}" for number in range(1, count))]
    desk.start_afresh()
    desk.set_up({}, top={"sources": dict.fromkeys(names, source), **top})


def commands(desk: Desk) -> None:
    crowds = _crowds(desk)
    # Each with what it must print.
    calls: dict[str, tuple[Sequence[str], str]] = {
        "`check SOURCE`": (["check", "s"], "Connected to public.t"),
        "`preview`": (["preview", "s"], '{"id":10,'),
        "`schema`": (["schema", "s", "--format", "avro"], '"amount"'),
        "`poll SOURCE`": (["poll", "s"], ""),
        "`status --json`": (["status", "--json"], '"100"'),
        "`position`": (["position", "s"], "100"),
        "`position --set`": (["position", "s", "--set", "50"], ""),
        "`switch`": (["switch", "s", "on"], ""),
        "`dead-letters list`": (["dead-letters", "list", "s", "--json"], "[]"),
        "`token list`": (["token", "list"], ""),
        "`generate`": (["generate", "service", "--force"], ""),
        "`init`": (["init", desk.url, "--force", "-c", "started.yaml"], ""),
        "`import`": (["import", "kafka-connect", "connector.properties"], "watermark: id"),
        "`settings`": (["settings", "--format", "markdown"], "rows_per_poll"),
    }
    (desk.rowcall.folder / "connector.properties").write_text(_CONNECTOR)
    cells: dict[str, list[str]] = {}

    def measure(name: str, arguments: Sequence[str], text: str, repeats: int = 1) -> None:
        samples = [desk.command(*arguments) for _ in range(repeats)]
        require(f"that {name} prints {text}", text in desk.printed.read_text(), True)
        milliseconds = median(sample.seconds for sample in samples) * 1000
        cells.setdefault(name, []).extend([f"{milliseconds:.0f}", f"{samples[-1].megabytes:.0f}"])

    for count in crowds:
        _configure(desk, count)
        for name, (arguments, text) in calls.items():
            measure(name, arguments, text, _REPEATS if count == 1 else 1)
        desk.command("poll")
        with desk.database.server.database() as shared:
            measure("`state move`", ["state", "move", shared.url], "")
        _configure(desk, count, _EVENTS)
        measure("`triggers`", ["triggers", "s"], "CREATE TRIGGER")
    cells["`tail`, until it has printed 100 rows"] = [*_tail(desk), "", ""]
    heading("Commands", "Milliseconds", "Peak MB", f"With {crowds[1]:,} sources", "Peak MB")
    for name, row in cells.items():
        line(name, *row)


def _tail(desk: Desk) -> list[str]:
    command = [str(desk.rowcall.binary), "tail", desk.url, "t", "--start", "beginning"]
    began = time.perf_counter()
    with Popen(command, stdout=PIPE, stderr=DEVNULL, env=desk.rowcall.env) as tail:
        rows = list(islice(tail.stdout or [], 100))
        milliseconds = (time.perf_counter() - began) * 1000
        tail.terminate()
    require("the number of rows", len(rows), 100)
    return [f"{milliseconds:.0f}", ""]


def api(desk: Desk) -> None:
    crowds = _crowds(desk)
    added = {"database": "db", "to": "out", "enabled": False, **table_source("t")}
    # Each with its body, and what its answer must hold.
    routes: dict[str, tuple[object, str]] = {
        "GET /healthz": (None, ""),
        "GET /metrics": (None, 'source="s"'),
        "GET /api/v1/sources": (None, '"name":"s"'),
        "GET /api/v1/sources/s": (None, '"read_up_to":"100"'),
        "GET /api/v1/sources/s/polls": (None, "100 accepted"),
        "GET /api/v1/sources/s/dead-letters": (None, "[]"),
        "GET /api/v1/settings/sources": (None, '"watermark"'),
        "POST /api/v1/sources/s/poll": ({}, "Read 0 rows"),
        "POST /api/v1/sources/s/test": ({}, "Connected to public.t"),
        "POST /api/v1/sources/s/preview": ({}, "Customer 1"),
        "POST /api/v1/sources/s/switch": ({"on": True}, '"name":"s"'),
        "PUT /api/v1/settings/sources/added": ({"settings": added}, ""),
    }
    cells: dict[str, list[str]] = {route: [] for route in routes}
    peaks = []
    for count in crowds:
        address = f"{HOST}:{reserve_port()}"
        _configure(desk, count, console=address)
        client = Api.with_new_token(desk.rowcall, f"http://{address}")
        service = desk.rowcall.start()
        client.wait_until_ready()
        _await_lines(desk, 100 * count)
        # A row is in the file before its poll is on record.
        client.request("POST", "/sources/s/poll", {})
        for route, (body, text) in routes.items():
            seconds = [_ask(client, route, body, text) for _ in range(_REPEATS)]
            cells[route].append(f"{median(seconds) * 1000:.1f}")
        peaks.append(f"{service.peak_megabytes:.0f}")
        service.terminate()
    heading("The API, with a connection each", "Milliseconds", f"With {crowds[1]:,} sources")
    for route, row in cells.items():
        line(f"`{route}`", *row)
    line("Peak MB", *peaks)


def _await_lines(desk: Desk, count: int) -> None:
    wait_until(lambda: desk.out.exists() and desk.out.read_bytes().count(b"\n") == count, 120)


def _ask(client: Api, route: str, body: object, text: str) -> float:
    method, path = route.split()
    began = time.perf_counter()
    if body is None:
        reply = client.fetch(method, path)
    else:
        reply = client.request(method, path.removeprefix("/api/v1"), body)
    seconds = time.perf_counter() - began
    require(f"that {route} gives {text}, in {reply.text[:300]},", text in reply.text, True)
    require(f"that {route} succeeds, after {reply.text[:300]},", reply.status < 300, True)
    return seconds
