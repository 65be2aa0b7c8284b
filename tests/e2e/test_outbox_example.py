"""The debezium-outbox example, run from its own files."""

from harness import wait_until
from harness.paths import CHECKOUT

EXAMPLE = CHECKOUT / "examples/debezium-outbox"
INSERT = """
    INSERT INTO outboxevent (id, aggregatetype, aggregateid, type, payload)
    VALUES (gen_random_uuid(), %s, '7', %s, '{}')"""


def test_each_aggregate_type_has_its_topic(rowcall, pg, kafka):
    def types_in(topic):
        return [record.headers["type"].decode() for record in kafka.read(topic)]

    pg.execute((EXAMPLE / "schema.sql").read_text())
    rowcall.config_file.write_text((EXAMPLE / "rowcall.yaml").read_text())
    rowcall.env.update(DATABASE_URL=pg.reader_url, KAFKA_BROKERS=kafka.brokers)
    orders = kafka.create_topic(3, name="outbox.event.order")
    customers = kafka.create_topic(name="outbox.event.customer")
    rowcall("check")
    rowcall("poll")
    assert types_in(orders) == ["OrderPlaced", "OrderPaid"]
    [moved] = kafka.read(customers)
    assert (moved.key, moved.json()) == (b"3", {"id": 3, "city": "Köln"})
    assert moved.headers["id"] == b"0a9e4d77-2c1f-4b6a-8f30-51d2b9c4e702"

    running = rowcall.start()
    for aggregate, kind in ("", "Nameless"), ("no topic", "Odd"), ("order", "OrderSent"):
        pg.execute(INSERT, [aggregate, kind])
    wait_until(lambda: types_in(orders)[2:] == ["OrderSent"])
    running.terminate()
    assert rowcall.status("outbox")["dead_letters"] == 2
