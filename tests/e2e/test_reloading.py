"""A reload holds up nothing but the sources that it changes."""

import signal
import threading

import shop
from harness import Reply, wait_until


def test_status_and_other_sources_go_on_while_a_changed_source_stops(rowcall, sqlite, receiver):
    shop.create(sqlite, 1)
    settings = shop.config(sqlite, shop.web(receiver))
    settings["sinks"]["out"] = shop.file()
    settings["sources"]["other"] = shop.source()
    rowcall.configure(settings)
    answered = threading.Event()
    receiver.respond = lambda _: answered.wait(60) and Reply()
    service = shop.start(rowcall)
    wait_until(lambda: receiver.requests)

    settings["sources"]["orders"]["every"] = "70ms"
    rowcall.configure(settings)
    service.signal(signal.SIGHUP)
    shop.await_status(rowcall, schedule="every 70ms")
    shop.add(sqlite)
    shop.await_ids(rowcall, [1, 2])
    assert "Reloaded" not in service.log

    answered.set()
    service.wait_for_log("Reloaded")
    shop.await_status(rowcall, read_up_to="2")
    assert shop.received(receiver) == [1, 2]
