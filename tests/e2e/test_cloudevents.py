"""Events are read back with the CloudEvents SDK."""

from datetime import UTC, datetime

import pytest
from cloudevents.core.bindings import http as http_binding
from cloudevents.core.bindings import kafka as kafka_binding
from cloudevents.core.bindings import rabbitmq as rabbitmq_binding

import orders
from harness import Reply, wait_until
from messaging import configure, http, parked, said

MODES = ["structured", "binary"]
AWKWARD = 'Zoë "100%" 😀 '


def events(mode="structured", **attributes):
    return {"format": "cloudevents", "cloudevents": {"mode": mode} | attributes}


def event_of(request):
    return http_binding.from_http_event(
        http_binding.HTTPMessage(dict(request.headers), request.body)
    )


@pytest.fixture
def table(pg):
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, kind text, who text, at timestamptz)")
    pg.execute("INSERT INTO t VALUES (1, 'paid', %s, '2024-03-31 02:30:00.123456+02')", [AWKWARD])
    pg.execute("INSERT INTO t VALUES (2, 'sent', NULL, NULL)")
    return pg


ATTRIBUTES = {
    "source": "urn:shop",
    "type": "com.example.{kind}",
    "subject": "{who}",
    "time": "at",
    "extensions": {"partitionkey": "row {id}"},
}


def assert_are_the_rows(found, ids):
    common = {"specversion": "1.0", "source": "urn:shop", "datacontenttype": "application/json"}
    assert found[0].get_attributes() == common | {
        "id": ids[0],
        "type": "com.example.paid",
        "subject": AWKWARD,
        "time": datetime(2024, 3, 31, 0, 30, 0, 123456, UTC),
        "partitionkey": "row 1",
    }
    assert (found[1].get_id(), found[1].get_subject()) == (ids[1], None)
    assert found[1].get_data() == {"id": 2, "kind": "sent", "who": None, "at": None}


@pytest.mark.parametrize("mode", MODES)
def test_over_http(rowcall, table, receiver, mode):
    configure(rowcall, table.url, http(receiver), events(mode, **ATTRIBUTES))
    assert ("ce-type: com.example.paid" in rowcall("preview", "s").stderr) == (mode == "binary")
    rowcall("poll")
    requests = receiver.requests
    assert_are_the_rows(list(map(event_of, requests)), [r.headers["rowcall-id"] for r in requests])
    if mode == "binary":
        assert requests[0].headers["ce-subject"] == "Zo%C3%AB%20%22100%25%22%20%F0%9F%98%80%20"
        assert not {"ce-time", "ce-datacontenttype"} & set(requests[1].headers)
    else:
        assert requests[0].headers["Content-Type"] == "application/cloudevents+json"
        assert "time" not in requests[1].json()


@pytest.mark.parametrize("mode", MODES)
def test_through_kafka(rowcall, table, kafka, mode):
    topic = kafka.create_topic()
    sink = {"kafka": {"brokers": kafka.brokers, "topic": topic}}
    configure(rowcall, table.url, sink, events(mode, **ATTRIBUTES))
    rowcall("poll")
    records = kafka.read(topic)
    found = [
        kafka_binding.from_kafka_event(kafka_binding.KafkaMessage(r.headers, None, r.value))
        for r in records
    ]
    assert_are_the_rows(found, [record.headers["rowcall-id"].decode() for record in records])
    assert ("ce_id" in records[0].headers) == (mode == "binary")
    assert records[0].headers["content-type"].startswith(b"application/")


@pytest.mark.parametrize("mode", MODES)
def test_through_rabbitmq(rowcall, table, rabbitmq, mode):
    queue = rabbitmq.create_queue()
    sink = {"rabbitmq": {"url": rabbitmq.url, "routing_key": queue}}
    configure(rowcall, table.url, sink, events(mode, **ATTRIBUTES))
    rowcall("poll")
    messages = [
        rabbitmq_binding.RabbitMQMessage(d.properties.headers, d.properties.content_type, d.body)
        for d in rabbitmq.take(queue)
    ]
    found = list(map(rabbitmq_binding.from_rabbitmq_event, messages))
    assert_are_the_rows(found, [message.headers["rowcall-id"] for message in messages])


@pytest.mark.parametrize("mode", MODES)
def test_through_nats(rowcall, table, nats, mode):
    """The SDK has no binding for NATS, whose headers are named and encoded as HTTP's are."""
    stream = nats.create_stream()
    sink = {"nats": {"url": nats.url, "subject": stream}}
    configure(rowcall, table.url, sink, events(mode, **ATTRIBUTES))
    rowcall("poll")
    stored = nats.read(stream)
    assert_are_the_rows(list(map(event_of, stored)), [s.headers["rowcall-id"] for s in stored])


def test_a_batch_is_an_array_of_events(rowcall, table, receiver):
    configure(rowcall, table.url, http(receiver, batch={}), events())
    rowcall("poll")
    [request] = receiver.requests
    assert request.headers["Content-Type"] == "application/cloudevents-batch+json"
    assert [(e["source"], e["type"], e["data"]["id"]) for e in request.json()] == [
        ("/rowcall/s", "rowcall.s.row", 1),
        ("/rowcall/s", "rowcall.s.row", 2),
    ]


def test_an_events_source_repeats_its_id_and_time_after_a_crash(rowcall, pg, receiver):
    pg.execute(orders.SCHEMA)
    configure(rowcall, pg.url, http(receiver), events(), **orders.events())
    orders.install_triggers(rowcall, pg)
    pg.execute("INSERT INTO orders (id) VALUES (7)")
    [raised] = pg.column("SELECT event_time FROM events")
    receiver.respond = lambda _: Reply(503)
    running = rowcall.start()
    wait_until(lambda: receiver.requests)
    running.kill()

    receiver.respond = lambda _: Reply()
    wait_until(lambda: rowcall("poll") and pg.value("SELECT count(*) = 0 FROM events"))
    first, *_, repeat = receiver.requests
    assert first.body == repeat.body
    event = event_of(repeat)
    assert (event.get_type(), event.get_time()) == ("rowcall.s.Order.Create", raised)
    assert event.get_data()["key"] == {"id": 7}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("column", "data"), [("j", {"a": [1]}), ("words", 'a "b"\n'), ("bytes", b"\x00\xff")]
)
def test_a_column_can_be_the_data(rowcall, pg, receiver, mode, column, data):
    pg.execute("""
        CREATE TABLE t AS
        SELECT 1 AS id, '{"a": [1]}'::jsonb AS j, E'a "b"\\n' AS words, '\\x00ff'::bytea AS bytes;
        ALTER TABLE t ADD PRIMARY KEY (id)""")
    configure(rowcall, pg.url, http(receiver), events(mode) | {"column": column})
    rowcall("poll")
    assert [event_of(request).get_data() for request in receiver.requests] == [data]


def test_a_row_with_no_valid_attributes_is_parked(rowcall, table, receiver):
    table.execute("""
        INSERT INTO t VALUES (3, NULL, NULL, NULL), (4, 'paid', E'a\\r\\nX-More: 1', NULL),
                             (5, 'paid', NULL, 'infinity'), (6, 'paid', NULL, NULL),
                             (7, 'paid', chr(65535), NULL)""")
    configure(rowcall, table.url, http(receiver), events("binary", **ATTRIBUTES))
    rowcall("poll", expect=1)
    assert [request.json()["id"] for request in receiver.requests] == [1, 2, 6]
    reasons = parked(rowcall)
    assert "type" in reasons["id 3"]
    assert "control character" in reasons["id 4"]
    assert "years 0 to 9999" in reasons["id 5"]
    assert "noncharacter" in reasons["id 7"]


def test_a_time_with_no_zone_is_not_guessed_at(rowcall, pg, receiver):
    pg.execute("""
        CREATE TABLE t (id int PRIMARY KEY, at timestamp);
        INSERT INTO t VALUES (1, '2024-01-15 12:00:00.25'), (2, '2024-07-15 12:00')""")
    configure(rowcall, pg.url, http(receiver), events(time="at"))
    assert "time_zone" in said(rowcall, "check", 1)
    configure(rowcall, pg.url, http(receiver), events(time="at", time_zone="Europe/Berlin"))
    rowcall("poll")
    times = [request.json()["time"] for request in receiver.requests]
    assert times == ["2024-01-15T11:00:00.25Z", "2024-07-15T10:00:00Z"]
