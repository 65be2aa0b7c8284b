"""The server itself: pages, headers, HTTPS, and requests that are too large, deep or slow."""

import re
import shutil
import signal
import socket
import ssl
from contextlib import ExitStack, suppress

import pytest

import shop
from harness import HOST, Certificates, wait_until
from serving import PASSWORD, CheckedApi, Served

JSON = {"Content-Type": "application/json"}


def test_a_console_alone_is_a_working_instance(rowcall):
    served = Served(rowcall)
    browser = served.client()
    page = browser.fetch("GET", "/")
    assert (page.status, page.headers.get_content_type()) == (200, "text/html")
    assert browser.fetch("GET", "/", headers={"If-None-Match": page.headers["ETag"]}).status == 304
    assert served.admin.get("/sources")["sources"] == []
    browser.wait_until_ready()
    assert browser.fetch("GET", "/healthz").status == 200
    assert browser.fetch("GET", "/metrics").status == 200

    for target in ["/", "/api/v1/session", "/api/v1/sources", "/../rowcall.yaml", "/%2e%2e/state"]:
        reply = browser.fetch("GET", target)
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "*" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Cache-Control"] == ("no-cache" if target == "/" else "no-store")
        assert (reply.status == 404) == ("api" not in target and target != "/")
    served.service.terminate()


def test_only_its_own_names_are_answered(rowcall):
    served = Served(rowcall, hosts="Rowcall.example.org")

    def status(host, target):
        return served.admin.fetch("GET", target, headers={"Host": host}).status

    for target in ["/", "/metrics", "/api/v1/sources"]:
        for host in ["localhost:1", "[::1]:8470", "rowcall.EXAMPLE.org"]:
            assert status(host, target) == 200
        for host in ["example.org", "127.0.0.1.example.org", "localhost.example.org:80"]:
            assert status(host, target) == 421
    assert status("example.org", "/healthz") == 200


@pytest.mark.parametrize(
    ("console", "words"),
    [
        ("0.0.0.0:8470", "only on a loopback address"),
        ({"listen": "[::]:8470", "behind_proxy": True}, "only on a loopback address"),
        ("8470", "an IP address and a port"),
        ("127.0.0.1:99999", "an IP address and a port"),
        ({"listen": "127.0.0.1:8470", "key": "a.key"}, "both 'certificate' and 'key'"),
    ],
)
def test_an_unsafe_or_unclear_console_is_refused(rowcall, console, words):
    rowcall.configure({"console": console})
    assert words in rowcall("check", expect=2).stderr


def test_a_port_in_use_stops_the_start(rowcall):
    with socket.create_server((HOST, 0)) as taken:
        rowcall.configure({"console": f"{HOST}:{taken.getsockname()[1]}"})
        assert "Address already in use" in rowcall("run", expect=1).stderr


def test_https_and_a_renewed_certificate(rowcall, tmp_path):
    old, new = Certificates(tmp_path / "old"), Certificates(tmp_path / "new")
    files = {"certificate": old.server_file, "key": old.server_key_file}
    served = Served(rowcall, ca_file=old.ca_file, public_metrics=False, **files)
    served.add_user("ada", "viewer")
    reply = served.client().request("POST", "/session", {"name": "ada", "password": PASSWORD})
    assert "; Secure" in reply.headers["Set-Cookie"]
    assert reply.headers["Strict-Transport-Security"]
    assert served.client().fetch("GET", "/metrics").status == 401
    assert served.token("viewer").fetch("GET", "/metrics").status == 200
    with pytest.raises(OSError):
        CheckedApi(served.url.replace("https", "http")).get("/session")

    shutil.copy(new.server_file, old.server_file)
    served.service.signal(signal.SIGHUP)
    served.service.wait_for_log("must be a certificate and its key")
    served.admin.get("/sources")

    shutil.copy(new.server_key_file, old.server_key_file)
    served.service.signal(signal.SIGHUP)

    def is_renewed():
        with suppress(ssl.SSLCertVerificationError):
            return CheckedApi(served.url, ca_file=new.ca_file).get("/session")

    wait_until(is_renewed)
    served.service.terminate()


def test_wrong_requests_are_refused_with_a_reason(rowcall):
    admin = Served(rowcall).admin
    for body, words in [
        (b'{"name": "' + PASSWORD.encode(), "not valid JSON"),
        (b'{"name": "\xff"}', "not valid JSON"),
        (b"[" * 500_000, "32 levels"),
        (b'{"a":' * 100_000, "32 levels"),
        (b"{" + b",".join(b'"%d":0' % n for n in range(80_000)) + b"}", "10,000 values"),
        (b"[]", "must be of type"),
        (b'{"name": "a"}', "needs 'role'"),
        (b'{"name": 1, "role": "admin"}', "'name' must be of type"),
        (b'{"name": "a", "role": "none"}', "'role' must be one of"),
        (b'{"name": "a\\n", "role": "admin"}', "A name must be"),
        (b'{"name": "a", "role": "admin", "expires": "1d"}', "Did you mean 'expires_in'?"),
    ]:
        reply = admin.fetch("POST", "/api/v1/tokens", body, JSON)
        assert (reply.status, words in reply.json()["error"]) == (400, True), reply.text
        assert PASSWORD not in reply.text
    for query in ["limit=0", "limit=501", "limit=x", "limit=" + "9" * 30, "after=%ff", "page=2"]:
        admin.get(f"/audit?{query}", expect=400)
    for path in ["/sources//poll", "/sources/%ff/poll", "/sources/nothing/poll", "/nothing"]:
        admin.post(path, expect=404)
    admin.delete("/sources", expect=405)
    assert len(admin.get("/tokens")["tokens"]) == 1


def test_oversize_requests_are_refused(rowcall):
    served = Served(rowcall)
    # No byte of the body is sent, so the answer cannot have waited for it.
    promised = {**JSON, "Content-Length": str(10**10)}
    assert served.admin.fetch("POST", "/api/v1/tokens", headers=promised).status == 413
    chunks = (b" " * 65_536 for _ in range(17))
    assert served.admin.fetch("POST", "/api/v1/tokens", chunks, JSON).status == 413
    assert served.client().fetch("POST", "/api/v1/session", b" " * 40_000, JSON).status == 413
    with suppress(ConnectionError):
        assert served.admin.fetch("GET", "/", headers={"X-Long": "x" * 40_000}).status == 431
    served.admin.get("/sources")


def has_hung_up(client):
    try:
        client.send(b"x")
        return client.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_slow_clients_are_hung_up_on_and_hold_nobody_up(rowcall, sqlite):
    shop.create(sqlite)
    served = Served(rowcall, shop.config(sqlite))
    starts = [
        b"GET /",
        b"GET / HTTP/1.1\r\nX-Slow: ",
        b"POST /api/v1/session HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n",
    ]
    with ExitStack() as stack:
        clients = []
        for number in range(300):
            clients.append(stack.enter_context(socket.create_connection((HOST, served.port))))
            clients[-1].sendall(starts[number % 3])
        shop.add(sqlite, 3)
        shop.await_ids(rowcall, [1, 2, 3])
        assert served.admin.get("/sources/orders")["error"] is None
        # Each look sends another byte, so none of them is ever idle for long.
        wait_until(lambda: sum(map(has_hung_up, clients)) == len(clients), timeout=60)


@pytest.mark.parametrize("route", ["poll", "preview"])
def test_a_stop_does_not_wait_for_a_request(rowcall, pg, route):
    endless = {"poll": "SELECT 1 AS id FROM pg_sleep(600)"}
    config = shop.config(pg)
    config["sources"]["orders"] = {
        "database": "shop",
        "query": endless,
        "cron": shop.NEVER,
        "to": "out",
    }
    served = Served(rowcall, config)
    with socket.create_connection((HOST, served.port)) as client:
        token = served.admin.headers["Authorization"]
        head = f"POST /api/v1/sources/orders/{route} HTTP/1.1\r\nHost: {HOST}\r\n"
        client.sendall(f"{head}Authorization: {token}\r\n\r\n".encode())
        sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
        wait_until(lambda: pg.query(sleeping, [pg.name]))
        served.service.terminate(timeout=25)


def test_the_demo_prints_a_way_into_its_console(rowcall):
    demo = rowcall.start("demo", env={"TMPDIR": str(rowcall.folder)})
    found = wait_until(lambda: re.search(r"(http://\S+)\n.*?admin.*?password (\S+)", demo.log))
    browser = CheckedApi(found[1])
    assert browser.log_in("admin", found[2])["user"]["role"] == "admin"
    wait_until(lambda: browser.get("/sources/orders")["read_up_to"])
    demo.terminate()
