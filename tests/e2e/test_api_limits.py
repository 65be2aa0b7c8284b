"""The limits of the API, each at its edge and just past it, under a cap on memory and time."""

import json
import socket
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

import shop
from caps import cap
from harness import HOST, Reply, wait_until
from limits import KB, MB, TRIES_LARGE
from serving import PASSWORD, Served

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def served(rowcall):
    cap(rowcall, 600, 30)
    return Served(rowcall)


def test_requests(served):
    admin, stranger = served.admin, served.client()

    def post(client, path, body):
        return client.fetch("POST", f"/api/v1/{path}", body.encode(), JSON)

    def token(name="a", size=0):
        return post(admin, "tokens", json.dumps({"name": name, "role": "viewer"}).ljust(size))

    def user(length):
        body = {"name": f"u{length}", "role": "viewer", "password": "é" * length}
        return post(admin, "users", json.dumps(body))

    def login(size):
        return post(stranger, "session", json.dumps({"name": "a", "password": "b"}).ljust(size))

    def entry(length):
        return admin.request("PUT", f"/settings/sinks/{'n' * length}", {"settings": {"stdout": {}}})

    def levels(count):
        return post(admin, "tokens", "[" * count + "]" * count)

    def values(count):
        return post(admin, "tokens", json.dumps([0] * (count - 1)))

    # A body that is within the limits of JSON gets as far as the check of its type.
    for ask, edge, within, past, words in [
        (lambda size: token(size=size), MB, "rowcall_", MB + 1, "at most 1 MB"),
        (login, 32 * KB, "wrong", 32 * KB + 1, "at most 32 kB"),
        (levels, 32, "must be of type", 33, "32 levels"),
        (values, 10_000, "must be of type", 10_001, "10,000 values"),
        (lambda length: token("n" * length), 100, "rowcall_", 101, "1 to 100 bytes"),
        (entry, 200, "stdout", 201, "1 to 200 bytes"),
        (user, 12, "u12", 11, "12 to 1,024"),
        (user, 1024, "u1024", 1025, "12 to 1,024"),
    ]:
        assert within in ask(edge).text
        refusal = ask(past)
        assert (refusal.status in (400, 413), words in refusal.text) == (True, True), refusal.text
    assert admin.fetch("GET", "/healthz", headers={"X-Long": "x" * 30 * KB}).status == 200


@pytest.mark.parametrize("shelf", ["users", "tokens"] + ["settings"] * TRIES_LARGE)
def test_the_state_holds_ten_thousand_of_each(served, rowcall, shelf):
    def add(name):
        if shelf == "settings":
            body = {"settings": {"stdout": {}}}
            return served.admin.request("PUT", f"/settings/sinks/{name}", body)
        body = {"name": name, "role": "viewer"}
        secret = {"password": PASSWORD} if shelf == "users" else {}
        return served.admin.request("POST", f"/{shelf}", body | secret)

    assert add("first").status < 300
    served.service.terminate()
    with closing(sqlite3.connect(rowcall.folder / "state/state.db")) as state, state:
        [(count, key, version, value)] = state.execute(
            "SELECT count(*), key, version, value FROM documents WHERE shelf = ?", [shelf]
        )
        copies = [(shelf, key + b"%d" % n, version, value) for n in range(9999 - count)]
        state.executemany("INSERT INTO documents VALUES (?, ?, ?, ?)", copies)
    served.start()
    assert add("last").status < 300
    refusal = add("further")
    assert (refusal.status, "no more than 10,000" in refusal.text) == (409, True)


def test_a_preview_is_cut(rowcall, sqlite):
    cap(rowcall, 600, 30)
    shop.create(sqlite, 1)
    admin = Served(rowcall, shop.config(sqlite, enabled=False)).admin

    def preview(count, size, fields=1):
        lua = f"""
            local one, all = {{}}, {{}}
            for i = 1, {fields} do one['f' .. i] = ('x'):rep({size}) end
            for i = 1, {count} do all[i] = one end
            return all"""
        source = shop.source(flow=[{"script": lua}], message={"column": "f1"})
        shown = admin.post("/drafts/sources/new/preview", {"draft": {"sources": {"new": source}}})
        return shown["steps"][0]["output"]["records"], shown["messages"]

    for count in 200, 201, 100_000:
        assert list(map(len, preview(count, 1))) == [200, 200]
    for more, mark in (0, ""), (1, "…"):
        assert preview(1, 4 * KB + more)[0][0]["cells"] == ["x" * 4 * KB + mark]
        assert preview(1, 64 * KB + more)[1][0]["body"] == "x" * 64 * KB + mark
    # Each of these records takes a little over 16 kB.
    assert [len(preview(count, 4 * KB, 4)[0]) for count in (64, 65)] == [64, 64]


def test_a_connection_past_128_closes_the_oldest(rowcall):
    cap(rowcall, 1600, 30)
    served = Served(rowcall)

    def is_answered(client):
        try:
            client.sendall(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            return client.recv(4096).startswith(b"HTTP/1.1 200")
        except ConnectionError:
            return False

    def connect():
        return stack.enter_context(socket.create_connection((HOST, served.port), 60))

    with ExitStack() as stack:
        clients = [connect() for _ in range(128)]
        assert all(map(is_answered, clients))
        assert is_answered(connect())
        assert list(map(is_answered, clients)).count(False) == 1


if TRIES_LARGE:

    def test_a_fifth_trial_at_once_is_refused(rowcall, sqlite, receiver):
        def preview():
            return served.admin.request("POST", "/sources/orders/preview").status

        cap(rowcall, 600, 30)
        shop.create(sqlite, 1)
        released = threading.Event()
        receiver.respond = lambda _: Reply(200 if released.wait(60) else 500)
        flow = [{"call": {"url": receiver.url, "into": "a"}}]
        served = Served(rowcall, shop.config(sqlite, enabled=False, flow=flow))
        with ThreadPoolExecutor(4) as pool:
            held = [pool.submit(preview) for _ in range(4)]
            wait_until(lambda: len(receiver.requests) == 4)
            fifth = preview()
            released.set()
        assert ([one.result() for one in held], fifth) == ([200] * 4, 503)


def test_a_password_with_no_end_is_not_read_on(rowcall):
    cap(rowcall)
    rowcall.configure({"console": "127.0.0.1:1"})
    with open("/dev/zero", "rb") as endless:
        refusal = subprocess.run(
            [rowcall.binary, "user", "add", "ada", "--role", "admin"],
            stdin=endless,
            capture_output=True,
            cwd=rowcall.folder,
            env=rowcall.env,
        )
    assert (refusal.returncode, b"12 to 1,024" in refusal.stderr) == (2, True)
