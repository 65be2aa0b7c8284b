import pytest
from kafka.admin import ConfigResource
from kafka.partitioner import murmur2

from harness import Certificates, wait_until
from harness.clock import FakeClock
from harness.ports import HOST


@pytest.fixture
def outbox(sqlite, rowcall, kafka):
    return Outbox(sqlite, rowcall, kafka)


class Outbox:
    """A table whose `body` column goes to Kafka."""

    def __init__(self, sqlite, rowcall, kafka):
        self.sqlite, self.rowcall, self.kafka = sqlite, rowcall, kafka
        sqlite.execute("CREATE TABLE outbox (id INTEGER PRIMARY KEY, name TEXT, body TEXT)")

    def add(self, bodies):
        with self.sqlite.begin() as session:
            session.execute_many(
                "INSERT INTO outbox (name, body) VALUES (%s, %s)", [(b[:8], b) for b in bodies]
            )
            session.commit()

    def send_to(self, topic, *, message={}, source={}, **sink):
        self.topic = topic
        self.rowcall.configure(
            {
                "databases": {"db": {"url": self.sqlite.url}},
                "sinks": {"out": {"kafka": {"brokers": self.kafka.brokers, "topic": topic} | sink}},
                "sources": {
                    "outbox": {
                        "database": "db",
                        "every": "50ms",
                        "table": {"name": "outbox", "watermark": "id", "start": "beginning"},
                        "message": {"column": "body"} | message,
                        "to": "out",
                    }
                    | source
                },
            }
        )

    def arrived(self):
        return [record.value.decode() for record in self.kafka.read(self.topic)]

    def wait_for(self, count):
        wait_until(lambda: self.kafka.count(self.topic) >= count, 60, f"{count} records")

    def wait_for_error(self, text):
        wait_until(lambda: text in str(self.rowcall.status("outbox")["error"]), 60, repr(text))

    def parked(self):
        return self.rowcall("dead-letters", "list", "outbox", "--json").json()


def numbered(start, end, size=0):
    return [f"{number:08}{'.' * size}" for number in range(start, end)]


def test_records_have_keys_headers_and_the_java_clients_partitions(outbox, kafka, rowcall):
    outbox.add(numbered(0, 3000))
    outbox.send_to(kafka.create_topic(3), message={"key": "name", "headers": {"who": "name"}})
    assert "3 partitions" in rowcall("check").stdout
    rowcall("poll")

    records = kafka.read(outbox.topic)
    assert sorted(record.value.decode() for record in records) == numbered(0, 3000)
    assert len({record.headers["rowcall-id"] for record in records}) == 3000
    for record in records:
        assert record.key == record.headers["who"] == record.value
        assert record.partition == (murmur2(record.key) & 0x7FFFFFFF) % 3


def test_the_topics_own_limit_decides_to_the_byte_what_is_too_large(outbox, kafka, rowcall):
    # With its key, its id and Kafka's framing, a body takes 120 bytes more.
    fits, too_large = "f" * (3000 - 120), "x" * (3000 - 119)
    before, after = numbered(0, 300, 50), numbered(300, 600, 50)
    outbox.add([*before, too_large, fits, *after])
    outbox.send_to(kafka.create_topic(config={"max.message.bytes": 3000}))
    rowcall("poll", expect=1)
    assert outbox.arrived() == [*before, fits, *after]
    [letter] = outbox.parked()
    assert "takes 3,001 bytes" in letter["reason"]

    outbox.send_to(kafka.create_topic(config={"max.message.bytes": 4 << 20}))
    outbox.add(["y" * (3 << 20)])
    rowcall("poll")
    assert outbox.arrived() == ["y" * (3 << 20)]


@pytest.mark.parametrize("once", [False, True], ids=["ordinary", "exactly_once"])
def test_a_clock_that_the_brokers_refuse_parks_nothing(outbox, kafka, rowcall, tmp_path, once):
    outbox.add(numbered(0, 3))
    outbox.send_to(kafka.create_topic(), exactly_once=once)
    clock = FakeClock(tmp_path / "clock")
    clock.set(2 * 3600)
    rowcall.env |= clock.env
    assert "This machine's clock" in rowcall("poll", expect=1).stderr
    assert (outbox.arrived(), outbox.parked()) == ([], [])
    clock.set(0)
    rowcall("poll")
    assert outbox.arrived() == numbered(0, 3)


def test_a_batch_that_the_broker_refuses_costs_only_the_message_to_blame(outbox, kafka, rowcall):
    outbox.send_to(kafka.create_topic())
    outbox.add(["first"])
    running = rowcall.start()
    outbox.wait_for(1)
    with kafka.admin() as admin:
        admin.alter_configs([ConfigResource("TOPIC", outbox.topic, {"max.message.bytes": "3000"})])
        topic = [ConfigResource("TOPIC", outbox.topic)]
        wait_until(lambda: "'3000'" in str(admin.describe_configs(topic)))

    before, after = numbered(0, 300, 50), numbered(300, 600, 50)
    outbox.add([*before, "x" * 4000, *after])
    outbox.wait_for(601)
    running.terminate()
    assert outbox.arrived() == ["first", *before, *after]
    assert len(outbox.parked()) == 1


def test_a_source_that_stops_on_errors_sends_nothing_past_one(outbox, kafka, rowcall):
    outbox.add([*numbered(0, 50), "x" * 4000, *numbered(50, 100)])
    topic = kafka.create_topic(3, {"max.message.bytes": 3000})
    outbox.send_to(topic, message={"key": "name"}, source={"on_error": "stop"})
    assert "too large" in rowcall("poll", expect=1).stderr
    assert sorted(outbox.arrived()) == numbered(0, 50)


def test_a_missing_topic_is_reported_and_waited_for(outbox, kafka, rowcall):
    outbox.add(numbered(0, 10))
    outbox.send_to("made-later")
    check = rowcall("check", expect=1)
    assert "do not create topics on demand" in check.stdout + check.stderr

    running = rowcall.start()
    outbox.wait_for_error("made-later does not exist")
    kafka.create_topic(name="made-later")
    outbox.wait_for(10)
    running.terminate()
    assert outbox.arrived() == numbered(0, 10)
    assert outbox.parked() == []


def test_a_topic_is_described_before_its_partitions_are_looked_up(
    outbox, kafka, rowcall, monkeypatch
):
    """In the other order, librdkafka waits half a second before it asks for a producer id."""
    describe_configs = 32
    sent = []
    monkeypatch.setattr(kafka.proxy, "overhear", sent.append)

    def first_request_about_a_new_topic():
        outbox.add(["row"])
        outbox.send_to(kafka.create_topic(), brokers=f"{HOST}:{kafka.proxy.port}")
        rowcall("poll")
        request = next(request for request in sent if outbox.topic.encode() in request)
        return int.from_bytes(request[4:6])

    # rowcall goes on without the description if a busy machine makes that slow.
    with kafka.proxy:
        assert describe_configs in (first_request_about_a_new_topic() for _ in range(5))


def test_an_outage_repeats_and_reorders_nothing(outbox, kafka, rowcall):
    outbox.send_to(kafka.create_topic())
    outbox.add(numbered(0, 100))
    running = rowcall.start()
    outbox.wait_for(100)

    kafka.freeze()
    outbox.add(numbered(100, 5000))
    kafka.kill()
    outbox.wait_for_error("Kafka cannot be reached")
    kafka.start()
    outbox.wait_for(5000)
    wait_until(lambda: not rowcall.status("outbox")["error"])
    assert "rdkafka" not in running.terminate().stderr
    assert outbox.arrived() == numbered(0, 5000)


def test_tls_and_logins(outbox, kafka, rowcall, tmp_path):
    topic = kafka.create_topic()
    trust = {"ca_file": kafka.ca_file}
    own = kafka.certificates
    client = {"cert_file": own.client_file, "key_file": own.client_key_file}
    login = {"mechanism": "PLAIN", "user": kafka.user, "password": kafka.password}

    for listener, settings in [
        ("MUTUAL_SSL", {"tls": trust | client}),
        ("SASL_SSL", {"tls": trust, "sasl": login}),
    ]:
        outbox.add([listener])
        outbox.send_to(topic, brokers=kafka.listeners[listener], **settings)
        rowcall("poll")
    assert outbox.arrived() == ["MUTUAL_SSL", "SASL_SSL"]

    for listener, settings, complaint in [
        ("SSL", {"tls": {"ca_file": Certificates(tmp_path / "other").ca_file}}, "TLS with Kafka"),
        (
            "SASL_SSL",
            {"tls": trust, "sasl": login | {"password": "hush-hush"}},
            "refused the login",
        ),
    ]:
        outbox.send_to(topic, brokers=kafka.listeners[listener], **settings)
        check = rowcall("check", expect=1)
        assert complaint in check.stdout + check.stderr
        assert "hush-hush" not in check.stdout + check.stderr
