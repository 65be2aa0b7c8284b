"""Kills and broker restarts under concurrent writers, with every kind of source on one sink.

ROWCALL_KILLS sets how often rowcall is killed, and ROWCALL_SEED the moments. The broker is killed
once for every 25 of those, and at least once.
"""

import random
import time

import shop
from harness import wait_until
from pipeline import PATIENCE, row_of
from test_crashes import KILLS, SEED, writers

FOLLOW = {"name": "orders", "watermark": "id", "start": "beginning"}
SOURCES = {
    "ids": {"table": FOLLOW},
    "late": {"table": FOLLOW | {"order_wait": "0s"}},
    "times": {"table": FOLLOW | {"watermark": "made", "columns": ["id", "made"]}},
    "query": {
        "query": {
            "poll": "SELECT id FROM flags WHERE NOT done ORDER BY id LIMIT 500",
            "after_row": "UPDATE flags SET done = true WHERE id IN (:id)",
        },
        "drain": True,
    },
    "events": {"events": {"table": "events", "objects": {"Order": {"table": "orders"}}}},
}


def test_a_read_committed_consumer_sees_every_row_exactly_once(rowcall, pg, kafka):
    shop.create(pg)
    pg.execute("""
        ALTER TABLE orders ADD made timestamptz NOT NULL DEFAULT now();
        CREATE INDEX ON orders (made);
        CREATE TABLE flags (id bigint PRIMARY KEY, done boolean DEFAULT false);
        CREATE FUNCTION flag() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO flags VALUES (NEW.id); RETURN NULL; END';
        CREATE TRIGGER flag AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION flag()""")
    topic = kafka.create_topic(3)
    common = {"database": "db", "every": "20ms", "to": "out"}
    rowcall.configure(
        {
            "databases": {"db": {"url": pg.url}},
            "sinks": {
                "out": {"kafka": {"brokers": kafka.brokers, "topic": topic, "exactly_once": True}}
            },
            "sources": {
                name: common | source | {"message": {"constant_headers": {"source": name}}}
                for name, source in SOURCES.items()
            },
        }
    )
    pg.execute(rowcall("triggers", "events").stdout)

    def accepted():
        return {entry["name"]: entry["totals"]["accepted"] for entry in rowcall.status()["sources"]}

    def await_headway():
        before = accepted()
        wait_until(lambda: all(n > before[name] for name, n in accepted().items()), 2 * PATIENCE)

    chance = random.Random(SEED)
    restarts = set(chance.sample(range(KILLS), max(KILLS // 25, 1)))
    with writers(pg):
        for kill in range(KILLS):
            running = shop.start(rowcall)
            # The others fall while it recovers.
            if kill in restarts or chance.random() < 0.7:
                await_headway()
            if kill in restarts:
                kafka.kill()
                kafka.start()
                await_headway()
            time.sleep(chance.uniform(0, 0.3))
            running.kill()

    committed = pg.column("SELECT id FROM orders ORDER BY id")
    running = shop.start(rowcall)
    pending = "SELECT EXISTS (SELECT FROM flags WHERE NOT done) OR EXISTS (SELECT FROM events)"
    wait_until(lambda: not pg.value(pending), PATIENCE)
    wait_until(lambda: rowcall("poll", expect=None).status == 0, PATIENCE)
    running.terminate()

    arrived = {name: [] for name in SOURCES}
    for record in kafka.read(topic):
        arrived[record.headers["source"].decode()].append(row_of(record.json())["id"])
    for name, ids in arrived.items():
        assert sorted(ids) == committed, name
    print(f"{len(committed)} rows, {KILLS} kills, {len(restarts)} restarts of the broker")
