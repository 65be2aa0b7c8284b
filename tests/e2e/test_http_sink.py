import base64
import threading

import pytest

from harness import HOST, Certificates, Reply, wait_until


@pytest.fixture
def send_to(sqlite, rowcall):
    """`send_to(url)` sends three notes there, from each of `sources`."""
    sqlite.execute("""
        CREATE TABLE notes (id INTEGER PRIMARY KEY, author TEXT);
        INSERT INTO notes VALUES (1, 'Ann'), (2, 'Bo'), (3, 'Cy')
        """)

    def configure(url, *, sources=("notes",), **settings):
        def source(name):
            return {
                "database": "db",
                "every": "50ms",
                "table": {"name": "notes", "watermark": "id", "start": "beginning"},
                "message": {
                    "headers": {"X-Author": "author"},
                    "constant_headers": {"X-From": name},
                },
                "to": "out",
            }

        rowcall.configure(
            {
                "databases": {"db": {"url": sqlite.url}},
                "sinks": {"out": {"http": {"url": url} | settings}},
                "sources": {name: source(name) for name in sources},
            }
        )

    return configure


def ids(receiver):
    return [request.json()["id"] for request in receiver.requests]


def parked(rowcall):
    return [
        letter["reason"] for letter in rowcall("dead-letters", "list", "notes", "--json").json()
    ]


def test_each_message_is_a_request_on_one_connection(send_to, receiver, rowcall):
    send_to(f"{receiver.url}/in?a=1", method="PUT", user="u", password="p", headers={"X-Key": "k"})
    rowcall("check")
    assert receiver.requests == []

    rowcall("poll")
    assert ids(receiver) == [1, 2, 3]
    assert len({request.connection for request in receiver.requests}) == 1
    first = receiver.requests[0]
    assert (first.method, first.path) == ("PUT", "/in?a=1")
    assert first.headers["Content-Type"] == "application/json"
    assert first.headers["Authorization"] == "Basic " + base64.b64encode(b"u:p").decode()
    assert (first.headers["X-Key"], first.headers["X-Author"]) == ("k", "Ann")
    assert len(first.headers["rowcall-id"]) == 32
    assert first.headers["Idempotency-Key"] == first.headers["rowcall-id"]


def test_only_a_message_that_is_to_blame_is_parked(send_to, receiver, rowcall, sqlite):
    send_to(receiver.url)
    sqlite.execute("UPDATE notes SET author = %s WHERE id = 2", ["Bo\r\nX-Extra: 1"])
    receiver.script(Reply(422, body="The author is unknown."))
    rowcall("poll", expect=1)
    assert ids(receiver) == [1, 3]
    refused, unsendable = parked(rowcall)
    assert "422" in refused
    assert "The author is unknown." in refused
    assert "X-Author" in unsendable


def test_an_outage_is_retried_in_order_under_the_same_id(send_to, receiver, rowcall):
    send_to(receiver.url)
    receiver.script(Reply(), Reply(503), Reply(429, {"Retry-After": "1"}))
    running = rowcall.start()
    wait_until(lambda: 3 in ids(receiver))
    running.terminate()
    assert ids(receiver) == [1, 2, 2, 2, 3]
    assert len({request.headers["Idempotency-Key"] for request in receiver.requests}) == 3
    assert parked(rowcall) == []


@pytest.mark.parametrize("status", [401, 307])
def test_a_wrong_setup_parks_nothing_and_shows_no_secret(send_to, receiver, rowcall, status):
    send_to(f"{receiver.url}/hush-path?key=hush", token="hush-token")
    receiver.respond = lambda request: Reply(status, {"Location": "/moved"}, request.path)
    log = rowcall("poll", expect=1).stderr
    assert f"status {status}" in log
    assert "hush" not in log
    assert {request.path for request in receiver.requests} == {"/hush-path?key=hush"}
    assert set(ids(receiver)) == {1}
    assert parked(rowcall) == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(400, body="<h1>The plain HTTP request was sent to HTTPS port</h1>"), "HTTPS port"),
        (Reply(400, body="<title>400 The SSL certificate error</title>"), "certificate error"),
        (Reply(400, {"WWW-Authenticate": 'Bearer error="invalid_request"'}), "credentials"),
        (Reply(409, {"Retry-After": "0"}), "status 409"),
        (Reply(413, {"Retry-After": "Sat, 01 Jan 2000 00:00:00 GMT"}), "status 413"),
        (Reply(499), "status 499"),
    ],
)
def test_a_refusal_that_is_not_about_the_message_parks_nothing(
    send_to, receiver, rowcall, reply, words
):
    send_to(receiver.url)
    receiver.respond = lambda request: reply
    assert words in rowcall("poll", expect=1).stderr
    assert parked(rowcall) == []


@pytest.mark.parametrize(
    "opening",
    [[Reply(hang_up=True)], [Reply(), Reply(hang_up=True)], [Reply(504)]],
    ids=["new connection", "kept connection", "gateway"],
)
def test_a_conflict_with_an_earlier_attempt_is_waited_out(send_to, receiver, rowcall, opening):
    send_to(receiver.url)
    receiver.script(*opening, Reply(409), Reply(409), Reply(), Reply(409))
    running = rowcall.start()
    wait_until(lambda: 3 in ids(receiver))
    running.terminate()
    assert ids(receiver).count(len(opening)) == 4
    # The last conflict was with a first attempt.
    assert len(parked(rowcall)) == 1


def test_a_conflict_that_outlasts_any_attempt_parks_its_row(send_to, receiver, rowcall):
    send_to(receiver.url, timeout="200ms")
    receiver.script(Reply(504))
    receiver.respond = lambda request: Reply(409 if request.json()["id"] == 1 else 200)
    running = rowcall.start()
    wait_until(lambda: 3 in ids(receiver) and parked(rowcall))
    running.terminate()
    assert ids(receiver).count(1) > 1
    [reason] = parked(rowcall)
    assert "status 409" in reason


@pytest.mark.parametrize("form", ["ftp://ada:hush@{}", "http://ada:hush/more@{}"])
def test_a_wrong_proxy_does_not_show_its_password(send_to, receiver, rowcall, form):
    send_to(receiver.url)
    env = {"http_proxy": form.format(f"{HOST}:{receiver.port}"), "no_proxy": "", "NO_PROXY": ""}
    log = rowcall("poll", expect=1, env=env).stderr
    assert "hush" not in log
    assert "`http_proxy`" in log


def test_an_answer_that_quotes_a_row_pauses_nothing(send_to, receiver, rowcall, sqlite):
    send_to(receiver.url)
    sqlite.execute("UPDATE notes SET author = 'The SSL certificate error' WHERE id = 2")
    receiver.respond = lambda request: Reply(400, body=request.body)
    rowcall("poll", expect=1)
    assert len(parked(rowcall)) == 3


def test_tls_is_verified(send_to, tls_receiver, rowcall):
    send_to(tls_receiver.url)
    check = rowcall("check", expect=1)
    assert "certificate" in check.stdout + check.stderr
    rowcall("poll", expect=1)
    assert tls_receiver.requests == []

    send_to(tls_receiver.url, ca_file=tls_receiver.certificates.ca_file)
    rowcall("poll")
    assert ids(tls_receiver) == [1, 2, 3]


def test_a_renewed_authority_needs_no_reload(send_to, tls_receiver, rowcall, tmp_path):
    trusted = Certificates(tmp_path / "old").ca_file
    send_to(tls_receiver.url, ca_file=trusted)
    running = rowcall.start()
    running.wait_for_log("certificate")
    trusted.write_bytes(tls_receiver.certificates.ca_file.read_bytes())
    wait_until(lambda: ids(tls_receiver) == [1, 2, 3])
    running.terminate()


def test_a_slow_request_holds_up_no_other_source_and_outlives_a_stop(send_to, receiver, rowcall):
    def sent_by(source):
        return [r.json()["id"] for r in receiver.requests if r.headers["X-From"] == source]

    def respond(request):
        if request.headers["X-From"] == "slow":
            stopping.wait(60)
        return Reply()

    stopping = threading.Event()
    receiver.respond = respond
    send_to(receiver.url, sources=["slow", "quick"])
    running = rowcall.start()
    wait_until(lambda: sent_by("slow") == [1] and sent_by("quick") == [1, 2, 3])
    threading.Timer(0.5, stopping.set).start()
    running.terminate()

    rowcall("poll")
    assert sent_by("slow") == sent_by("quick") == [1, 2, 3]
