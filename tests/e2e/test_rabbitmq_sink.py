import uuid

import pytest

from harness import Certificates, wait_until
from outbox import numbered

#: Each has a key of its own, so that many are in the air at once.
AT_ONCE = {"column": "body", "key": "id"}
BY_ROW = AT_ONCE | {"topic": "label"}


@pytest.fixture
def queue(rabbitmq):
    return rabbitmq.create_queue()


@pytest.fixture
def exchange():
    return f"exchange-{uuid.uuid4().hex[:12]}"


def sink(broker, **settings):
    return {"rabbitmq": {"url": broker.url} | settings}


def bodies(broker, queue):
    return [delivery.body for delivery in broker.take(queue)]


def test_messages_are_persistent_and_a_rows_routing_key_stays_text(
    outbox, rabbitmq, queue, exchange
):
    rabbitmq.bind(queue, exchange)
    keys = ["orders.eu", "a b\r\n#.*", b"\xff\0", "k" * 255, None, "k" * 256, "h" * 140_000]
    outbox.add(numbered(0, len(keys)), keys)
    outbox.send_to(sink(rabbitmq, exchange=exchange, routing_key="own"), BY_ROW)
    assert f"has the exchange {exchange}" in outbox.check()
    outbox.poll(expect=1)

    taken = rabbitmq.take(queue)
    assert [each.routing_key for each in taken] == [*keys[:4], "own"]
    for each in taken:
        assert each.properties.delivery_mode == 2
        assert each.properties.content_type == "application/octet-stream"
        assert each.properties.message_id == each.properties.headers["rowcall-id"]
    assert ["longer than 255" in reason for reason in outbox.parked()] == [True, True]


def test_without_an_exchange_a_row_names_a_queue_and_nothing_else(outbox, rabbitmq, queue):
    outbox.add([b"reply", b"queued"], ["amq.rabbitmq.reply-to.x", queue])
    outbox.send_to(sink(rabbitmq), BY_ROW)
    outbox.poll(expect=1)
    assert bodies(rabbitmq, queue) == [b"queued"]
    [reason] = outbox.parked()
    assert "not a queue" in reason


def test_headers_past_a_frame_park_their_row(outbox, rabbitmq, queue):
    outbox.add([b"fits", b"too large", b"next"], ["h" * 130_000, "h" * 132_000, "h"])
    outbox.send_to(sink(rabbitmq, routing_key=queue), {"column": "body", "headers": {"h": "label"}})
    outbox.poll(expect=1)
    assert bodies(rabbitmq, queue) == [b"fits", b"next"]
    [reason] = outbox.parked()
    assert "headers are too large" in reason


@pytest.mark.parametrize("routable", [50, 400], ids=["few keys", "more keys than are tried alone"])
def test_an_unroutable_message_pauses_until_it_has_a_queue(
    outbox, rabbitmq, rowcall, queue, exchange, routable
):
    rabbitmq.bind(queue, exchange, "bound.*")
    keys = [*(f"bound.{n}" for n in range(routable)), "private.key", *["bound.0"] * 50]
    sent = outbox.add(numbered(0, len(keys)), keys)
    outbox.send_to(sink(rabbitmq, exchange=exchange), BY_ROW)
    running = rowcall.start()
    status = outbox.wait_for_error("private.key")
    assert status["state"] == "paused"
    assert "no queue bound" in status["error"]
    early = bodies(rabbitmq, queue)
    # Those that were already in the air have passed it, and follow it again.
    assert early[:routable] == sent[:routable]
    assert len(early) == routable or routable > 256

    rabbitmq.bind(queue, exchange, "private.*")
    outbox.wait_until_read()
    assert "private.key" not in running.terminate().stderr
    assert bodies(rabbitmq, queue) == sent[routable:]
    assert outbox.parked() == []


@pytest.mark.parametrize(("kind", "per_key"), [("classic", None), ("quorum", 100)])
def test_a_full_queue_is_waited_for_and_order_is_kept(outbox, rabbitmq, rowcall, kind, per_key):
    limits = {"x-queue-type": kind, "x-max-length": 150, "x-overflow": "reject-publish"}
    queue = rabbitmq.create_queue(limits)
    sent = outbox.add(numbered(0, 280))
    window = {"in_flight_per_key": per_key} if per_key else {}
    outbox.send_to(sink(rabbitmq, routing_key=queue, **window))
    running = rowcall.start()
    assert outbox.wait_for_error("a queue is full")["state"] != "paused"

    arrived = []

    def drained():
        arrived.extend(bodies(rabbitmq, queue))
        return rowcall.status("outbox")["read_up_to"] == str(len(sent))

    wait_until(drained, 120, "the last message")
    running.terminate()
    arrived += bodies(rabbitmq, queue)
    if per_key:
        # A message may pass the first that is refused, and then follows it again.
        arrived = list(reversed(dict.fromkeys(reversed(arrived))))
    assert arrived == sent
    assert outbox.parked() == []


def test_a_blocked_broker_is_named_and_outlasts_the_timeout(outbox, rabbitmq, rowcall, queue):
    outbox.send_to(sink(rabbitmq, routing_key=queue, timeout="5s", heartbeat="3s"))
    first = outbox.add(numbered(0, 3, 3 << 20))
    running = rowcall.start()
    outbox.wait_until_read()
    with rabbitmq.out_of_memory():
        second = outbox.add(numbered(3, 9, 3 << 20))
        outbox.wait_for_error("has blocked its publishers: low on memory")
        with pytest.raises(TimeoutError):
            wait_until(lambda: "blocked" not in rowcall.status("outbox")["error"], 7)
    outbox.wait_until_read()
    running.terminate()
    assert bodies(rabbitmq, queue) == first + second


def test_heartbeats_keep_an_idle_connection_and_expose_a_dead_one(
    outbox, rabbitmq, rowcall, queue, proxy
):
    between = proxy(rabbitmq.port)
    url = rabbitmq.url_for(port=between.port)
    outbox.send_to(sink(rabbitmq, url=url, routing_key=queue, heartbeat="2s", timeout="5m"))
    outbox.add([b"first"])
    running = rowcall.start()
    outbox.wait_until_read()
    missed = rabbitmq.log.count("missed heartbeats")
    with pytest.raises(TimeoutError):
        wait_until(lambda: rabbitmq.log.count("missed heartbeats") > missed, 7)
    outbox.add([b"second"])
    outbox.wait_until_read()
    assert between.connections == 1

    between.freeze()
    outbox.add([b"third"])
    outbox.wait_for_error("stopped sending heartbeats")
    between.thaw()
    outbox.wait_until_read()
    running.terminate()
    assert list(dict.fromkeys(bodies(rabbitmq, queue))) == [b"first", b"second", b"third"]


def test_what_was_accepted_survives_a_killed_broker(outbox, rabbitmq, rowcall, queue):
    rabbitmq.save_declarations()
    sent = outbox.add(numbered(0, 8000))
    outbox.send_to(sink(rabbitmq, routing_key=queue), AT_ONCE)
    running = rowcall.start()
    wait_until(lambda: rabbitmq.count(queue) > 500)
    rabbitmq.kill()
    rabbitmq.start()
    outbox.wait_until_read()
    running.terminate()
    assert list(dict.fromkeys(bodies(rabbitmq, queue))) == sent


def test_tls_verifies_the_broker_and_shows_a_client_certificate(outbox, rabbitmq, queue, tmp_path):
    own = rabbitmq.certificates
    trust = {"ca_file": own.ca_file}
    client = {"cert_file": own.client_file, "key_file": own.client_key_file}
    login = {"user": rabbitmq.user, "password": rabbitmq.password}

    def send_with(host="127.0.0.1", **settings):
        url = f"amqps://{host}:{rabbitmq.tls_port}"
        outbox.send_to(sink(rabbitmq, url=url, routing_key=queue, **settings))

    sent = outbox.add(numbered(0, 3, 1 << 20))
    send_with(tls=trust | client, **login)
    outbox.poll()
    sent += outbox.add([b"by certificate alone"])
    send_with("localhost", tls=trust | client)
    outbox.poll()
    assert bodies(rabbitmq, queue) == sent

    for host, tls, complaint in [
        ("127.0.0.1", client, "TLS with RabbitMQ"),
        ("127.0.0.1", client | {"ca_file": Certificates(tmp_path / "other").ca_file}, "TLS with"),
        ("127.0.0.1", trust | client | {"key_file": own.server_key_file}, "and its key"),
        ("127.0.0.1", {"ca_file": "missing.pem"}, "Cannot read"),
        ("127.0.0.1", trust, "RabbitMQ at"),
    ]:
        send_with(host, tls=tls, **login)
        assert complaint in outbox.check(expect=1)


def test_check_names_what_is_missing_and_makes_none_of_it(outbox, rabbitmq, exchange):
    for settings, complaint in [
        ({"exchange": exchange}, f"no exchange '{exchange}'"),
        ({"routing_key": exchange}, f"no queue '{exchange}'"),
        ({"url": rabbitmq.url + "/elsewhere"}, "vhost elsewhere not found"),
    ] * 2:
        outbox.send_to(sink(rabbitmq, **settings))
        assert complaint in outbox.check(expect=1)


def test_a_key_that_the_user_may_not_write_pauses(outbox, rabbitmq, queue):
    with rabbitmq.channel() as channel:
        channel.queue_bind(queue, "amq.topic", "#")
    sent = outbox.add(numbered(0, 41), [*["open.a"] * 20, "closed.b", *["open.a"] * 20])
    outbox.send_to(sink(rabbitmq, user=rabbitmq.limited_user, exchange="amq.topic"), BY_ROW)
    assert "ACCESS_REFUSED" in outbox.poll(expect=1).stderr
    assert bodies(rabbitmq, queue) == sent[:20]
    assert outbox.parked() == []
