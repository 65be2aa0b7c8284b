"""/healthz, /readyz, and what systemd is told."""

import contextlib
import signal
import socket

import pytest

import shop
from harness import OWNER, wait_until
from harness.probes import Probes


@pytest.fixture
def probes():
    return Probes()


class Manager:
    """The receiving end of sd_notify."""

    def __init__(self, listener):
        self._listener = listener
        self._heard = []
        self.env = {"NOTIFY_SOCKET": listener.getsockname(), "WATCHDOG_USEC": "400000"}

    def heard(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                self._heard += self._listener.recv(4096, socket.MSG_DONTWAIT).decode().split("\n")
        return self._heard

    def phases(self):
        return [line for line in self.heard() if line.endswith("=1") and line != "WATCHDOG=1"]

    def await_feeds(self):
        before = self.heard().count("WATCHDOG=1")
        wait_until(lambda: self.heard().count("WATCHDOG=1") >= before + 3, what="the watchdog")


@pytest.fixture
def manager(tmp_path_factory):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(tmp_path_factory.mktemp("sd") / "notify"))
        yield Manager(listener)


def test_systemd_hears_of_the_start_each_reload_and_the_stop(rowcall, sqlite, manager):
    shop.create(sqlite)
    rowcall.configure(shop.config(sqlite))
    service = rowcall.start(env=manager.env)
    wait_until(lambda: manager.phases() == ["READY=1"])
    assert "STATUS=Running 1 source." in manager.heard()
    manager.await_feeds()

    expected = ["READY=1"]
    for every in "1s", "often":
        rowcall.configure(shop.config(sqlite, every=every))
        service.signal(signal.SIGHUP)
        expected += ["RELOADING=1", "READY=1"]
        wait_until(lambda expected=expected: manager.phases() == expected)
    assert any(line.startswith("MONOTONIC_USEC=") for line in manager.heard())
    service.signal(signal.SIGTERM)
    wait_until(lambda: manager.phases() == [*expected, "STOPPING=1"])
    service.wait()


def test_a_bad_file_is_never_ready(rowcall, sqlite, manager):
    rowcall.configure(shop.config(sqlite, every="often"))
    rowcall("run", env=manager.env, expect=2)
    assert manager.heard() == []


def test_an_outage_of_a_database_fails_no_probe(rowcall, pg, proxy, probes, manager):
    shop.create(pg)
    way = proxy(pg.server.port)
    database = {"url": pg.url_for(port=way.port), "timeout": "1s"}
    rowcall.configure({"console": probes.address, **shop.config(pg, database=database)})
    way.freeze()
    rowcall.start(env=manager.env)
    manager.await_feeds()
    wait_until(lambda: manager.heard() and probes.scrape().value("rowcall_source_errors_total"))
    manager.await_feeds()
    assert probes.get("/healthz")[0] == probes.get("/readyz")[0] == 200


def test_an_outage_of_the_state_fails_only_readiness(rowcall, pg, sqlite, proxy, probes):
    shop.create(sqlite)
    way = proxy(pg.server.port)
    state = pg.url_for(OWNER, port=way.port)
    rowcall.configure({"console": probes.address, "state": state, **shop.config(sqlite)})
    service = rowcall.start()
    probes.await_status("/readyz", 200)
    way.stop()
    assert "The state cannot be reached." in probes.await_status("/readyz", 503)
    assert probes.get("/healthz")[0] == 200
    assert probes.scrape().value("rowcall_state_reachable") == 0
    way.start()
    probes.await_status("/readyz", 200)
    assert OWNER.password not in service.log


def test_instances_add_up(rowcall, pg, sqlite):
    shop.create(sqlite)
    config = shop.config(sqlite) | {"state": pg.url}
    config["sources"] = {f"s{n}": shop.source() for n in range(4)}
    config["sinks"] = {"out": {"stdout": {}}}
    instances = [Probes(), Probes()]
    for probes in instances:
        rowcall.configure({"console": probes.address, **config})
        rowcall.start()
        probes.await_status("/readyz", 200)

    def each(name):
        return [probes.scrape().value(f"rowcall_{name}") or 0 for probes in instances]

    wait_until(lambda: each("source_state") == [2, 2], 60)
    shop.add(sqlite, 3)
    wait_until(lambda: sum(each("source_rows_total")) >= 12)
    assert sum(each("source_rows_total")) == sum(each("sink_accepted_messages_total")) == 12
    assert each("source_info") == [4, 4]
