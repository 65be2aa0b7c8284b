"""Avro through a real schema registry, read back with Confluent's own deserializer."""

import base64
import json
import uuid
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness import Reply, wait_until
from harness.registry import SchemaRegistry
from messaging import configure, http, parked, said

# One worker runs them all, so that only one registry runs.
pytestmark = pytest.mark.xdist_group("kafka")


@pytest.fixture(scope="module")
def registry():
    with SchemaRegistry() as server:
        yield server


@pytest.fixture
def subject():
    return f"subject-{uuid.uuid4().hex}"


@pytest.fixture(autouse=True)
def table(pg):
    pg.execute("""
        CREATE TABLE t (id int PRIMARY KEY, amount numeric(9, 2), region text);
        INSERT INTO t VALUES (1, 19.9, NULL)""")


def avro(url, **settings):
    return {"format": "avro", "avro": {"registry": {"url": url} | settings}}


def decoded(registry, bodies, reader_schema=None):
    # The default strategy of subjects would ask for a part of the API that this registry lacks.
    settings = {"subject.name.strategy.type": "TOPIC"}
    with SchemaRegistryClient({"url": registry.url}) as client:
        read = AvroDeserializer(client, reader_schema, conf=settings)
        return [read(body, SerializationContext("any", MessageField.VALUE)) for body in bodies]


def bodies(receiver):
    return [request.body for request in receiver.requests]


def test_subjects_are_named_after_kafka_topics(rowcall, pg, kafka, registry):
    usual, routed = kafka.create_topic(), kafka.create_topic()
    pg.execute("INSERT INTO t VALUES (2, 5, %s), (3, 5, 'no/such topic')", [routed])
    sink = {"kafka": {"brokers": kafka.brokers, "topic": usual}}
    configure(rowcall, pg.url, sink, avro(registry.url) | {"topic": "region"})
    before = set(registry.subjects())
    rowcall("poll", expect=1)
    assert set(registry.subjects()) - before == {f"{usual}-value", f"{routed}-value"}
    assert decoded(registry, [r.value for r in kafka.read(usual) + kafka.read(routed)]) == [
        {"id": 1, "amount": Decimal("19.90"), "region": None},
        {"id": 2, "amount": 5, "region": routed},
    ]
    assert list(parked(rowcall)) == ["id 3"]


def test_check_and_preview_register_nothing(rowcall, pg, receiver, registry, subject):
    configure(rowcall, pg.url, http(receiver), avro(registry.url, subject=subject))
    assert f"'{subject}' will be created" in rowcall("check").stdout
    assert rowcall("preview", "s").json() == {"id": 1, "amount": Decimal("19.90"), "region": None}
    assert subject not in registry.subjects()

    rowcall("poll")
    assert f"'{subject}' has the schema" in rowcall("check").stdout
    pg.execute("ALTER TABLE t ADD more int")
    assert "a new version" in rowcall("check").stdout
    assert registry.versions(subject) == [1]


def test_a_change_of_columns_is_a_compatible_version(rowcall, pg, receiver, registry, subject):
    registry.call("PUT", f"/config/{subject}", {"compatibility": "FULL"})
    configure(rowcall, pg.url, http(receiver), avro(registry.url, subject=subject))
    running = rowcall.start()
    wait_until(lambda: receiver.requests)
    pg.execute("""
        ALTER TABLE t ADD paid boolean NOT NULL DEFAULT true, DROP region;
        INSERT INTO t VALUES (2, 5)""")
    wait_until(lambda: len(receiver.requests) == 2)
    running.terminate()
    assert registry.versions(subject) == [1, 2]
    newest = rowcall("schema", "s", "--format", "avro").stdout
    assert decoded(registry, bodies(receiver), newest) == [
        {"id": 1, "amount": Decimal("19.90"), "paid": None},
        {"id": 2, "amount": 5, "paid": True},
    ]


def test_an_incompatible_schema_pauses_and_parks_nothing(rowcall, pg, receiver, registry, subject):
    configure(rowcall, pg.url, http(receiver), avro(registry.url, subject=subject))
    rowcall("poll")
    pg.execute("ALTER TABLE t ALTER region TYPE int USING NULL; INSERT INTO t VALUES (2, 5, 49)")
    for command in "check", "poll":
        assert f"not compatible with the subject '{subject}'" in said(rowcall, command, 1)
    assert (len(receiver.requests), parked(rowcall)) == (1, {})

    pg.execute("ALTER TABLE t ALTER region TYPE text")
    rowcall("poll")
    assert [row["region"] for row in decoded(registry, bodies(receiver))] == [None, "49"]


def test_an_outage_is_waited_out_only_for_a_new_schema(
    rowcall, pg, receiver, registry, subject, proxy
):
    way = proxy(registry.port)
    way.stop()
    configure(rowcall, pg.url, http(receiver), avro(registry.url_for(way.port), subject=subject))
    running = rowcall.start()
    running.wait_for_log("schema registry")
    assert receiver.requests == []
    way.start()
    wait_until(lambda: receiver.requests)

    way.stop()
    pg.execute("INSERT INTO t VALUES (2, 5)")
    wait_until(lambda: len(receiver.requests) == 2)
    running.terminate()
    assert [row["id"] for row in decoded(registry, bodies(receiver))] == [1, 2]
    assert parked(rowcall) == {}


def test_with_register_off_the_schema_must_be_there(rowcall, pg, receiver, registry, subject):
    configure(rowcall, pg.url, http(receiver), avro(registry.url, subject=subject, register=False))
    for command in "check", "poll":
        assert "'register' is off" in said(rowcall, command, 1)
    assert subject not in registry.subjects()

    # This registry compares schemas as text.
    schema = json.dumps(rowcall("schema", "s", "--format", "avro").json(), separators=(",", ":"))
    given = registry.call("POST", f"/subjects/{subject}/versions", {"schema": schema})["id"]
    rowcall("poll")
    assert bodies(receiver)[0][:5] == b"\0" + given.to_bytes(4)


def test_a_retried_dead_letter_has_the_same_schema(rowcall, pg, receiver, registry, subject):
    configure(rowcall, pg.url, http(receiver), avro(registry.url, subject=subject))
    receiver.script(Reply(400))
    rowcall("poll", expect=1)
    pg.execute("DELETE FROM t")
    rowcall("dead-letters", "retry", "s")
    rejected, retried = bodies(receiver)
    assert retried == rejected


def test_a_wrong_url_is_no_new_subject(rowcall, pg, receiver, registry):
    configure(rowcall, pg.url, http(receiver), avro(registry.url + "/wrong"))
    assert "Check the URL" in said(rowcall, "check", 1)


def test_a_new_subject_is_known_though_any_schema_would_fit_it(rowcall, pg, receiver):
    """Confluent's registry answers so, and this one does not."""
    receiver.respond = lambda request: (
        Reply(body='{"is_compatible": true}')
        if request.path.startswith("/compatibility/")
        else Reply(404, body='{"error_code": 40401}')
    )
    configure(rowcall, pg.url, http(receiver), avro(receiver.url))
    assert "will be created" in rowcall("check").stdout


def test_a_login_over_tls(rowcall, pg, receiver, tls_receiver):
    """This registry has neither, so a scripted server stands in for it."""

    def respond(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"key:hush").decode():
            return Reply(401, body='{"error_code": 401, "message": "Unauthorized"}')
        return Reply(body='{"id": 16909060}')

    def log_in(password):
        login = {"user": "key", "password": password, "ca_file": tls_receiver.certificates.ca_file}
        configure(rowcall, pg.url, http(receiver), avro(tls_receiver.url + "/", **login))

    tls_receiver.respond = respond
    log_in("hush, but wrong")
    error = said(rowcall, "poll", 1)
    assert "Check the credentials" in error
    assert "hush" not in error
    assert parked(rowcall) == {}

    log_in("hush")
    rowcall("poll")
    assert tls_receiver.requests[-1].path == "/subjects/s-value/versions"
    assert bodies(receiver)[0][:5] == b"\0\1\2\3\4"
