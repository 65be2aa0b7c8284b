"""Each kind of source, with its database 5 ms away; and Kafka as far, or behind TLS."""

from collections.abc import Callable, Mapping
from functools import partial
from statistics import median

from bench.rig import Sample, require
from bench.tables import MIXED_COLUMNS
from bench.wide.desk import Desk, heading, line, table_source
from harness import HOST, OWNER, Kafka
from harness.wire import Wire

_CHILDREN = {"lines": {"table": "lines", "match": {"parent": "id"}}}
_FLAGGED = "SELECT * FROM flagged WHERE NOT done ORDER BY id"
_MARK = "UPDATE flagged SET done = true WHERE id "

EVENT_COLUMNS = {
    "event_id": "n",
    "object_key": "n::text",
    "object_name": "'Order'::text",
    "object_function": "'Create'::text",
    "event_priority": "5",
    "event_time": "now()",
    "event_status": "0",
    "event_comment": "NULL::text",
}


def distance(desk: Desk) -> None:
    rows, marked = desk.scaled(500_000), desk.scaled(50_000)
    desk.create("t", MIXED_COLUMNS, rows)
    desk.create("lines", {"line": "n", "parent": "(n + 4) / 5"}, 5 * marked)
    desk.database.execute("CREATE INDEX ON lines (parent)")

    def table(count: int, watermark: str = "id", **more: object) -> Callable[[str], Sample]:
        source = table_source("t", watermark, where=f"id <= {count}", **more)
        return lambda url: desk.drain(source, range(1, count + 1), url)

    def query(marking: Mapping[str, str]) -> Callable[[str], Sample]:
        def run(url: str) -> Sample:
            desk.create("flagged", {**MIXED_COLUMNS, "done": "false"}, marked)
            desk.database.execute("CREATE INDEX ON flagged (id) WHERE NOT done")
            source = {"query": {"poll": _FLAGGED, **marking}, "drain": True}
            sample = desk.drain(source, range(1, marked + 1), url)
            require("the unmarked rows", desk.database.query(_FLAGGED), [])
            return sample

        return run

    def events(url: str) -> Sample:
        desk.create("events", EVENT_COLUMNS, marked)
        desk.database.execute("""
            CREATE INDEX ON events (event_priority, event_time, event_id);
            CREATE INDEX ON events (object_key)""")
        desk.start_afresh()
        objects = {"Order": {"table": "t", "children": _CHILDREN}}
        desk.set_up({"events": {"table": "events", "objects": objects}}, url)
        sample = desk.command("poll", count=marked)
        require("the events left", desk.database.value("SELECT count(*) FROM events"), 0)
        start = b'{"object":"Order","verb":"Create","key":{"id":'
        desk.out.write_bytes(desk.out.read_bytes().replace(b'},"data"', b","))
        desk.take_ids(range(1, marked + 1), start)
        return sample

    def through(seconds: float, run: Callable[[str], Sample]) -> tuple[Sample, int]:
        with Wire(desk.database.server.port, seconds) as wire:
            url = desk.database.url_for(OWNER, port=wire.port, sslmode="disable")
            return run(url), wire.round_trips

    desk.database.execute("CREATE INDEX ON t (created, id)")
    heading(
        "Through a proxy that adds 5 ms to each round trip",
        *("Rows a second", "Ratio to no delay", "Round trips", "Peak MB"),
    )
    for name, run in {
        "Table source, 100 rows": table(100),
        f"Table source, {rows:,} rows": table(rows),
        "The same by timestamp": table(rows, "created"),
        f"Table source, {marked:,} parents of 5 children": table(marked, children=_CHILDREN),
        f"Query source, {marked:,} rows, `after_row`": query({"after_row": _MARK + "= ?"}),
        "The same with `IN (:id)`": query({"after_poll": _MARK + "IN (:id)"}),
        f"Events source, {marked:,} parents of 5 children": events,
    }.items():
        rounds = [(through(0, run)[0], *through(0.005, run)) for _ in range(desk.rounds)]
        line(
            name,
            f"{median(far.rate for _, far, _ in rounds):,.0f}",
            f"{median(far.rate / near.rate for near, far, _ in rounds):.2f}",
            f"{max(trips for _, _, trips in rounds):,}",
            f"{max(far.megabytes for _, far, _ in rounds):.0f}",
        )


def far_kafka(desk: Desk) -> None:
    rows = desk.scaled(500_000)
    desk.create("t", MIXED_COLUMNS, rows)
    with Kafka(java_options=["-Xmx1g"]) as kafka, kafka.proxy:
        port = kafka.proxy.target_port

        def drain(brokers: str, **more: object) -> Sample:
            topic = kafka.create_topic(partitions=3)
            sink = {"kafka": {"brokers": brokers, "topic": topic, **more}}
            sample = desk.poll(table_source("t"), sink, rows)
            require("the number of records", kafka.count(topic), rows)
            return sample

        def through(seconds: float) -> Sample:
            with Wire(port, seconds, counts=False) as wire:
                kafka.proxy.target_port = wire.port
                return drain(f"{HOST}:{kafka.proxy.port}")

        plain = partial(drain, kafka.brokers)
        secure = partial(drain, kafka.listeners["SSL"], tls={"ca_file": str(kafka.ca_file)})
        secure()  # The broker's code is cold.
        desk.rates(
            f"{rows:,} mixed rows into Kafka",
            "the same without",
            [
                ("Over TLS", plain, secure),
                (
                    "With 5 ms added to each round trip",
                    partial(through, 0),
                    partial(through, 0.005),
                ),
            ],
        )
