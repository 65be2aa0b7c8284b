"""What a source that restarts, or moves to another instance, takes over."""

import threading
import time
from datetime import UTC, datetime

import pytest

import shop
from fleet import config
from harness import Reply, wait_until
from harness.probes import Probes


@pytest.fixture
def state(postgres):
    with postgres.database() as database:
        yield database


def daily_at(moment):
    return datetime.fromtimestamp(moment, UTC).strftime("%S %M %H * * *")


def test_a_cron_time_that_has_just_been_missed_is_made_up_for_once(rowcall, sqlite):
    shop.create(sqlite)
    rowcall.configure(shop.config(sqlite, cron=shop.NEVER))
    rowcall("poll")
    missed = int(time.time()) + 1
    shop.add(sqlite)
    rowcall.configure(shop.config(sqlite, cron=daily_at(missed)))
    wait_until(lambda: time.time() > missed)
    service = shop.start(rowcall)
    served = shop.await_status(rowcall, state="idle", read_up_to="1")["last_good_poll"]
    service.terminate()

    shop.add(sqlite)
    shop.start(rowcall)
    shop.await_status(rowcall, state="idle", lag_seconds=0, last_good_poll=served)
    assert shop.ids(rowcall) == [1]


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_cron_poll_that_was_cut_short_goes_on(rowcall, sqlite, receiver, end):
    shop.create(sqlite, 3)
    answered = threading.Event()
    receiver.respond = lambda _: Reply(200 if answered.is_set() else 503)
    rowcall.configure(shop.config(sqlite, shop.web(receiver), cron="* * * * * *"))
    service = shop.start(rowcall)
    service.wait_for_log("503")
    wait_until(lambda: len(receiver.requests) > 3)
    getattr(service, end)()

    answered.set()
    rowcall.configure(shop.config(sqlite, shop.web(receiver), cron=shop.NEVER))
    shop.start(rowcall)
    shop.await_status(rowcall, state="idle", read_up_to="3", lag_seconds=0)


def test_a_cron_poll_that_was_finished_leaves_no_lag_after_a_kill(rowcall, sqlite):
    shop.create(sqlite, 1)
    rowcall.configure(shop.config(sqlite, cron=shop.NEVER))
    rowcall("switch", "orders", "on")
    rowcall.configure(shop.config(sqlite, cron=daily_at(time.time() - 1)))
    service = shop.start(rowcall)
    shop.await_status(rowcall, state="idle", read_up_to="1")
    service.kill()

    shop.add(sqlite)
    shop.start(rowcall)
    shop.await_status(rowcall, state="idle", lag_seconds=0)
    assert shop.ids(rowcall) == [1]


def test_a_command_that_a_reload_interrupts_goes_to_the_new_runner(rowcall, pg):
    shop.create(pg, 1)
    rowcall.configure(shop.config(pg, enabled=False, start="now"))
    service = shop.start(rowcall)
    with pg.begin() as session:
        session.execute("LOCK orders")
        switch = rowcall.start("switch", "orders", "on")
        wait_until(lambda: pg.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        rowcall.configure(shop.config(pg, enabled=False, start="now", every="70ms"))
        assert "Reloaded" in shop.reload(service)
    switch.wait()
    shop.add(pg)
    shop.await_ids(rowcall, [2])


def test_an_instance_gives_way_when_a_newer_release_has_changed_the_format(rowcall, sqlite, state):
    shop.create(sqlite, 1)
    probes = Probes()
    rowcall.configure(config(sqlite, state.url, ["a"]) | {"console": probes.address})
    service = rowcall.start()
    shop.await_status(rowcall, "a", read_up_to="1")
    probes.await_status("/readyz", 200)

    state.execute("UPDATE rowcall_state.format SET version = version + 1")
    assert "no lease" in probes.await_status("/readyz", 503)
    assert probes.scrape().value("rowcall_state_reachable") == 0
    shop.add(sqlite)
    service.wait_for_log("Run the newer rowcall")
    wait_until(lambda: state.value("SELECT expires < now() FROM rowcall_state.instances"))
    assert shop.ids(rowcall, "a.jsonl") == [1]
