"""What the sinks for RabbitMQ and NATS have in common."""

import signal

import pytest

from harness import Certificates, HttpReceiver, wait_until
from outbox import numbered
from receivers import RECEIVERS

BOTH = [pytest.param("rabbitmq", marks=pytest.mark.xdist_group("rabbitmq")), "nats"]


@pytest.fixture(params=BOTH)
def far(request):
    return RECEIVERS[request.param](request.getfixturevalue)


def test_a_frozen_broker_is_given_up_and_nothing_is_lost(far, outbox, rowcall):
    outbox.send_to(far.with_settings(timeout="1s"), far.message)
    sent = outbox.add(numbered(0, 5, 100_000))
    running = rowcall.start()
    outbox.wait_until_read()
    far.proxy.freeze()
    sent += outbox.add(numbered(5, 100, 100_000))
    outbox.wait_for_error("did not answer")
    far.proxy.cut()
    far.proxy.thaw()
    outbox.wait_until_read()
    running.terminate()
    assert list(dict.fromkeys(arrival.body for arrival in far.arrived())) == sent


@pytest.mark.xdist_group("rabbitmq")
@pytest.mark.parametrize("when", ["connecting", "sending"])
def test_a_stop_does_not_wait_for_a_frozen_broker(request, outbox, rowcall, when):
    # Both at once, since a stop first gives what is in flight some seconds.
    both = {name: RECEIVERS[name](request.getfixturevalue) for name in ("rabbitmq", "nats")}
    sinks = {name: far.with_settings(timeout="1h") for name, far in both.items()}
    outbox.send_to_all(sinks, both["nats"].message)
    running = rowcall.start()
    if when == "sending":
        outbox.add(numbered(0, 5, 100_000))
        outbox.wait_until_read()
    for far in both.values():
        far.proxy.freeze()
    outbox.add(numbered(5, 100, 100_000))
    wait_until(lambda: all(far.proxy.connections for far in both.values()))
    wait_until(lambda: rowcall.status("outbox")["state"] != "idle")
    running.signal(signal.SIGTERM)
    running.wait(timeout=30)


@pytest.mark.parametrize(
    ("kind", "settings", "complaint"),
    [
        ("rabbitmq", {"url": "amqp://ada:hush/hush@localhost"}, "percent-encoded"),
        ("rabbitmq", {"url": "amqp://ada:12/hush@localhost"}, "percent-encoded"),
        ("rabbitmq", {"url": "amqp://ada:12,hush@localhost"}, "percent-encoded"),
        ("rabbitmq", {"url": "amqp://ada:12?hush@localhost"}, "percent-encoded"),
        ("rabbitmq", {"url": "amqp://ada:hush@localhost/a%00b"}, "must be like"),
        ("rabbitmq", {"url": "http://ada:hush@localhost"}, "amqps://"),
        ("rabbitmq", {"url": "amqp://localhost", "exchange": "x" * 256}, "255 bytes"),
        ("rabbitmq", {"url": "amqp://localhost", "password": "hush"}, "needs a `user`"),
        ("nats", {"url": "nats://localhost", "tls": {"key_file": "k"}}, "needs both"),
        ("nats", {"url": "nats://localhost", "subject": "orders.*"}, "wildcard"),
        ("nats", {"url": "nats://ada:hush@localhost", "token": "hush"}, "only one of"),
    ],
)
def test_wrong_settings_are_refused_without_their_secrets(outbox, kind, settings, complaint):
    outbox.send_to({kind: settings})
    said = outbox.check(expect=2)
    assert complaint in said
    assert "hush" not in said


def test_a_certificate_for_another_host_is_refused_before_amqp_begins(outbox, tmp_path):
    misnamed = Certificates(tmp_path / "misnamed", ["elsewhere.example.org"])
    with HttpReceiver(misnamed) as server:
        for host in ("localhost", "127.0.0.1"):
            url = f"amqps://{host}:{server.port}"
            outbox.send_to({"rabbitmq": {"url": url, "tls": {"ca_file": misnamed.ca_file}}})
            assert "mismatch" in outbox.check(expect=1)
