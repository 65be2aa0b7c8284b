"""/metrics, and the alert rules and the dashboard that read it."""

import json
import re
import subprocess
import threading
import time

import pytest
import yaml

import orders
import queries
import shop
from harness import READER, Reply, wait_until
from harness.paths import CHECKOUT
from harness.probes import Probes

MONITORING = CHECKOUT / "monitoring"


@pytest.fixture
def probes():
    return Probes()


def serve(rowcall, probes, config=None):
    config = config or yaml.safe_load(rowcall.config_file.read_text())
    rowcall.configure({"console": probes.address, **config})
    service = rowcall.start()
    probes.await_status("/readyz", 200)
    return service


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def await_metric(probes, name, holds, **labels):
    def found():
        value = probes.scrape().value(f"rowcall_{name}", **labels)
        return value is not None and holds(value)

    wait_until(found, 60, f"{name} {labels}")


def await_lag(probes, behind):
    """Lag that is on its way up passes the upper mark, and never comes back below the lower."""
    await_metric(probes, "source_lag_seconds", lambda lag: lag > 1.5 if behind else lag < 0.3)


def dashboard_queries():
    dashboard = json.loads((MONITORING / "dashboard.json").read_text())
    return [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])]


def test_the_rules_and_the_dashboards_queries_are_sound(tmp_path):
    promtool("check", "rules", MONITORING / "alerts.yaml")
    promtool("test", "rules", MONITORING / "alerts.test.yaml")
    alerts = re.findall(r"- alert: (\w+)", (MONITORING / "alerts.yaml").read_text())
    tested = re.findall(r"alertname: (\w+)", (MONITORING / "alerts.test.yaml").read_text())
    assert set(alerts) == set(tested)

    rules = [
        {"record": f"panel_{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(dashboard_queries())
    ]
    (tmp_path / "panels.yaml").write_text(json.dumps({"groups": [{"name": "p", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "panels.yaml")


def test_the_counts_are_those_of_each_source_and_sink(rowcall, pg, receiver, probes):
    shop.create(pg, 5)
    receiver.script(Reply(503))
    receiver.respond = lambda request: Reply(422 if request.json()["id"] == 2 else 200)
    sinks = {"out": shop.file(), **shop.web(receiver)}
    config = shop.config(pg, sinks, flow=[{"filter": "row.id ~= 5"}])
    config["sources"]["orders"]["table"]["order_wait"] = "0s"
    began = time.time()
    serve(rowcall, probes, config)
    await_metric(probes, "source_dead_letters", lambda count: count == 1)

    slow = pg.begin()
    shop.add(slow)
    shop.add(pg)
    await_metric(probes, "source_open_gaps", lambda count: count == 1)
    slow.commit()
    await_metric(probes, "source_open_gaps", lambda count: count == 0)
    await_metric(probes, "source_rows_total", lambda count: count == 7)

    scrape = probes.scrape()
    for name, sink, expected in [
        ("source_late_rows_total", {}, 1),
        ("source_filtered_rows_total", {}, 1),
        ("source_parked_rows_total", {}, 1),
        ("source_state", {}, 1),
        ("sink_accepted_messages_total", {"sink": "out"}, 6),
        ("sink_accepted_messages_total", {"sink": "web"}, 5),
        ("sink_rejected_messages_total", {"sink": "out"}, 0),
        ("sink_rejected_messages_total", {"sink": "web"}, 1),
        ("sink_errors_total", {"sink": "out"}, 0),
        ("sink_errors_total", {"sink": "web"}, 1),
    ]:
        assert scrape.value(f"rowcall_{name}", source="orders", **sink) == expected, (name, sink)
    assert began < scrape.value("rowcall_source_last_good_poll_timestamp_seconds") <= time.time()
    assert began < scrape.value("process_start_time_seconds") <= time.time()
    assert scrape.value("rowcall_build_info", version=rowcall("--version").stdout.split()[1]) == 1
    assert READER.password not in scrape.text
    promtool("check", "metrics", text=scrape.text)

    # Whatever the rules and the dashboard name is exported, and the manual lists all that is.
    name = re.compile(r"\b(?:rowcall|process)_[a-z_]+")
    exported = {sample.name for sample in scrape.samples}
    for file in "alerts.yaml", "dashboard.json":
        assert set(name.findall((MONITORING / file).read_text())) - exported == set()
    assert exported - set(name.findall((CHECKOUT / "docs/monitoring.md").read_text())) == set()


def test_the_status_has_a_rate_a_history_and_the_last_error(rowcall, sqlite):
    rowcall.configure(shop.config(sqlite))
    service = shop.start(rowcall)
    error = shop.await_status(rowcall, state="paused")["error"]
    shop.create(sqlite, 100)

    def with_rate():
        [status] = rowcall("status", "orders", "--json").json()["sources"]
        return status["rows_per_second"] > 0 and status

    status = wait_until(with_rate)
    assert status["error"] is None
    assert status["last_error"]["message"] == error
    assert status["trend"][-1] == status["rows_per_second"]
    assert len(status["history"]["rows_per_second"]) == len(status["history"]["lag_seconds"]) > 0
    service.terminate()
    status = rowcall.status("orders")
    assert (status["lag_seconds"], status["last_error"]["message"]) == (None, error)


@pytest.mark.parametrize("kind", ["table", "query", "events"])
def test_lag_grows_while_a_sink_is_silent_and_ends_with_that(rowcall, pg, receiver, probes, kind):
    pg.execute(orders.SCHEMA)
    source = {
        "table": {"table": {"name": "orders", "watermark": "id", "start": "beginning"}},
        "query": {
            "query": {
                "poll": "SELECT id FROM orders WHERE total IS NULL",
                "after_row": "UPDATE orders SET total = 0 WHERE id = ?",
            }
        },
        "events": orders.events(),
    }[kind]
    orders.configure(rowcall, pg, source, shop.web(receiver)["web"])
    if kind == "events":
        orders.install_triggers(rowcall, pg)
    released = threading.Event()
    receiver.respond = lambda _: released.wait(60) and Reply()
    serve(rowcall, probes)
    pg.execute("INSERT INTO orders (id) VALUES (1)")
    wait_until(lambda: receiver.requests)
    await_lag(probes, behind=True)
    released.set()
    await_lag(probes, behind=False)


def test_lag_grows_while_held_or_failing_and_outlives_a_restart(rowcall, pg, probes):
    shop.create(pg, 1)
    config = shop.config(pg)
    service = serve(rowcall, probes, config)
    shop.await_ids(rowcall, [1])
    slow = pg.begin()
    shop.add(slow)
    shop.add(pg)
    await_metric(probes, "source_state", bool, state="held")
    await_lag(probes, behind=True)
    slow.commit()
    await_lag(probes, behind=False)

    pg.execute("ALTER TABLE orders RENAME TO gone")
    await_metric(probes, "source_errors_total", bool)
    await_lag(probes, behind=True)
    lag = probes.scrape().value("rowcall_source_lag_seconds")
    service.terminate()
    serve(rowcall, probes, config)
    assert probes.scrape().value("rowcall_source_lag_seconds") > lag

    rowcall("switch", "orders", "off")
    scrape = probes.scrape()
    assert scrape.value("rowcall_source_state", state="off") == 1
    assert scrape.value("rowcall_source_lag_seconds") is None


@pytest.mark.parametrize("kind", ["table", "query"])
def test_lag_grows_while_full_polls_leave_a_backlog(rowcall, sqlite, probes, kind):
    queries.add_jobs(sqlite, 20_000)
    source = {
        "table": {
            "table": {"name": "job", "watermark": "id", "start": "beginning"},
            "rows_per_poll": 10,
        },
        "query": {"query": {"poll": queries.POLL + " LIMIT 10", "after_row": queries.MARK}},
    }[kind]
    orders.configure(rowcall, sqlite, source | {"drain": False})
    serve(rowcall, probes)
    await_metric(probes, "source_polls_total", lambda polls: polls > 5)
    await_lag(probes, behind=True)


def test_a_source_that_is_not_due_has_no_lag(rowcall, sqlite, probes):
    queries.add_jobs(sqlite, 3)
    queries.configure(
        rowcall, sqlite, {"poll": queries.POLL, "after_row": queries.MARK}, every="1h"
    )
    serve(rowcall, probes)
    await_metric(probes, "source_rows_total", lambda rows: rows == 3)
    await_metric(probes, "source_lag_seconds", lambda lag: lag == 0)
