"""The HTTP sink's batches, parallel requests, and URLs made from messages."""

import threading
from collections import Counter, defaultdict

import pytest

from harness import Reply, parse_json, wait_until
from messaging import configure, http, parked, said
from orders import numbers


@pytest.fixture
def fill(sqlite):
    """`fill(count)` makes rows from 1 up, in five accounts."""
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, account TEXT, body TEXT)")
    return lambda count: sqlite.execute(
        f"INSERT INTO t SELECT n, 'a' || (n - n / 5 * 5), NULL FROM {numbers(count)}"
    )


def ids_in(request):
    return [row["id"] for row in request.json()]


def batches(receiver):
    return [ids_in(request) for request in receiver.requests]


def test_an_array_holds_up_to_so_many_messages_or_bytes(rowcall, sqlite, receiver, fill):
    fill(9)
    sqlite.execute("UPDATE t SET body = %s WHERE id = 6", ["x" * 500])
    configure(rowcall, sqlite.url, http(receiver, batch={"max_messages": 4, "max_size": 200}))
    rowcall("poll")
    assert batches(receiver) == [[1, 2, 3, 4], [5], [6], [7, 8, 9]]
    assert receiver.requests[0].headers["Content-Type"] == "application/json"
    assert len({request.headers["Idempotency-Key"] for request in receiver.requests}) == 4


def test_lines_hold_a_column_only_if_it_is_json(rowcall, sqlite, receiver, fill):
    fill(3)
    for row in enumerate(['{\r\n"id": 1}', '{"id": 2},{"id": 20}', "[3]"], 1):
        sqlite.execute("UPDATE t SET body = %s WHERE id = %s", row[::-1])
    sink = http(receiver, batch={"format": "json-lines"})
    configure(rowcall, sqlite.url, sink, {"column": "body"})
    rowcall("poll", expect=1)
    lines = b"".join(request.body for request in receiver.requests).decode().splitlines()
    assert list(map(parse_json, lines)) == [{"id": 1}, [3]]
    assert receiver.requests[0].headers["Content-Type"] == "application/x-ndjson"
    assert "not JSON" in parked(rowcall)["id 2"]


def test_a_rejected_message_is_parked_alone(rowcall, sqlite, receiver, fill):
    def respond(request):
        if {37, 38, 90} & set(ids_in(request)):
            return Reply(422, body="Not that one.")
        accepted.extend(ids_in(request))
        return Reply()

    accepted = []
    receiver.respond = respond
    fill(100)
    configure(rowcall, sqlite.url, http(receiver, batch={}))
    rowcall("poll", expect=1)
    assert accepted == [n for n in range(1, 101) if n not in (37, 38, 90)]
    assert list(parked(rowcall)) == ["id 37", "id 38", "id 90"]
    assert "Not that one." in parked(rowcall)["id 90"]
    assert len(receiver.requests) < 35


def test_a_source_that_stops_sends_nothing_past_the_bad_row(rowcall, sqlite, receiver, fill):
    receiver.respond = lambda request: Reply(400 if 6 in ids_in(request) else 200)
    fill(10)
    configure(rowcall, sqlite.url, http(receiver, batch={}), on_error="stop")
    assert "id 6" in said(rowcall, "poll", 1)
    assert [n for batch in batches(receiver) if 6 not in batch for n in batch] == [1, 2, 3, 4, 5]
    assert parked(rowcall) == {}


def test_an_outage_repeats_the_batch_under_its_id(rowcall, sqlite, receiver, fill):
    fill(4)
    receiver.script(Reply(), Reply(503))
    configure(rowcall, sqlite.url, http(receiver, batch={"max_messages": 2}))
    running = rowcall.start()
    wait_until(lambda: len(receiver.requests) == 3)
    running.terminate()
    assert batches(receiver) == [[1, 2], [3, 4], [3, 4]]
    first, failed, repeat = (request.headers["Idempotency-Key"] for request in receiver.requests)
    assert first != failed == repeat


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ({"format": "xml"}, "A batch holds JSON"),
        ({"format": "cloudevents", "cloudevents": {"mode": "binary"}}, "Use structured mode"),
    ],
)
def test_what_no_batch_can_hold_parks_nothing(rowcall, sqlite, receiver, fill, message, reason):
    fill(3)
    configure(rowcall, sqlite.url, http(receiver, batch={}), message)
    assert reason in said(rowcall, "check", 1)
    assert reason in said(rowcall, "poll", 1)
    assert (receiver.requests, parked(rowcall)) == ([], {})


def test_messages_share_a_request_only_with_one_url_and_headers(rowcall, sqlite, receiver, fill):
    fill(5)
    sqlite.execute("UPDATE t SET account = iif(id < 5, 'x', 'y'), body = iif(id < 3, 'p', 'q')")
    message = {"topic": "account", "headers": {"X-Body": "body"}}
    configure(rowcall, sqlite.url, http(receiver, "/{topic}", batch={}), message)
    rowcall("poll")
    assert [(r.path, r.headers["X-Body"], ids_in(r)) for r in receiver.requests] == [
        ("/x", "p", [1, 2]),
        ("/x", "q", [3, 4]),
        ("/y", "q", [5]),
    ]


def test_row_text_in_a_url_stays_text(rowcall, sqlite, receiver, fill):
    fill(4)
    for row in enumerate(["a/../b?c=1#d é\r\n", "..", "", None], 1):
        sqlite.execute("UPDATE t SET body = %s WHERE id = %s", row[::-1])
    sink = http(receiver, "/rows/{key}?to={topic}")
    configure(rowcall, sqlite.url, sink, {"key": "body", "topic": "to {account}"})
    rowcall("poll", expect=1)
    assert [request.path for request in receiver.requests] == [
        "/rows/a%2F..%2Fb%3Fc%3D1%23d%20%C3%A9%0D%0A?to=to%20a1",
        "/rows/s?to=to%20a4",
    ]
    assert "only dots" in parked(rowcall)["id 2"]
    assert "empty" in parked(rowcall)["id 3"]


@pytest.mark.parametrize("name", ["Host", "two words"])
def test_a_header_that_http_cannot_name_parks_nothing(rowcall, sqlite, receiver, fill, name):
    fill(2)
    configure(rowcall, sqlite.url, http(receiver, "/"), {"headers": {name: "account"}})
    assert "header" in said(rowcall, "poll", 1)
    assert (receiver.requests, parked(rowcall)) == ([], {})


@pytest.mark.parametrize("url", ["http://{key}.localhost:%d/", "http://localhost:%d/{id}"])
def test_a_url_takes_only_key_and_topic_and_only_after_its_host(rowcall, sqlite, receiver, url):
    configure(rowcall, sqlite.url, {"http": {"url": url % receiver.port}})
    assert "url" in rowcall("preview", "s", expect=2).stderr


@pytest.mark.parametrize("batch", [{}, {"batch": {"max_messages": 3}}], ids=["alone", "batched"])
def test_parallel_requests_keep_each_keys_order(rowcall, sqlite, receiver, fill, batch):
    def respond(request):
        rows = request.json() if batch else [request.json()]
        accounts = {row["account"] for row in rows}
        with lock:
            clashes.extend(accounts & set(+busy))
            busy.update(accounts)
            number = next(counter)
        # The first two requests are answered only once both have come.
        if number < 2:
            both.wait(30)
        with lock:
            busy.subtract(accounts)
            if number in (7, 30):
                return Reply(503)
            for row in rows:
                accepted[row["account"]].append(row["id"])
        return Reply()

    lock, both, counter = threading.Lock(), threading.Barrier(2), iter(range(10_000))
    busy, clashes, accepted = Counter(), [], defaultdict(list)
    receiver.respond = respond
    fill(300)
    configure(rowcall, sqlite.url, http(receiver, parallel=4, **batch), {"key": "account"})
    running = rowcall.start()
    wait_until(lambda: sum(map(len, list(accepted.values()))) >= 300)
    running.terminate()
    assert not both.broken
    assert clashes == []
    assert accepted == {f"a{n % 5}": list(range(n, 301, 5)) for n in range(1, 6)}
