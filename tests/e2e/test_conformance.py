"""What every driver and dialect must do. targets.py says how to run it on a server of your own."""

import base64
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import reserve_port, wait_until
from targets import OWN_URL, TARGETS, site_fixture  # noqa: F401

KEY = "id integer NOT NULL PRIMARY KEY"
UNICODE = "Ünï 中文 😀 '\"\\ ; -- ? :x"


def only(has):
    """Runs a test on the targets whose quirks have something."""
    names = ["own"] if OWN_URL else [name for name, (_, q, _) in TARGETS.items() if has(q)]
    return pytest.mark.parametrize("site", names, indirect=True)


everywhere = only(lambda quirks: True)


def folded(value):
    """Some databases give unquoted names in upper case."""
    if isinstance(value, dict):
        return {name.lower(): folded(item) for name, item in value.items()}
    return [folded(item) for item in value] if isinstance(value, list) else value


class Poller:
    def __init__(self, rowcall, site, database={}, **source):
        self.rowcall = rowcall
        self._taken = 0
        rowcall.configure(
            {
                "databases": {"db": {"url": site.url} | database},
                "sinks": {"out": {"file": {"path": "out"}}},
                "sources": {"s": {"database": "db", "every": "20ms", "to": "out"} | source},
            }
        )

    def sent(self):
        return folded(self.rowcall.lines("out"))

    def poll(self):
        """Gives the new messages."""
        self.rowcall("poll")
        messages = self.sent()[self._taken :]
        self._taken += len(messages)
        return messages

    def run(self):
        service = self.rowcall.start()
        service.wait_for_log("Running")
        return service

    def until(self, condition):
        return wait_until(lambda: condition(status := self.rowcall.status("s")) and status)


def following(name, watermark="id", **more):
    return {"name": name, "watermark": watermark, "start": "beginning"} | more


def ids(messages):
    return [message["id"] for message in messages]


@everywhere
def test_values_are_exact(rowcall, site):
    types = site.quirks.types
    table = site.create("t", ", ".join([KEY, *(f"c{i} {t[0]}" for i, t in enumerate(types))]))
    site.insert(table, ", ".join(["1", *(constant for _, constant, _ in types)]))
    [row] = Poller(rowcall, site, table=following(table)).poll()
    found = [(kind, repr(row[f"c{i}"])) for i, (kind, _, _) in enumerate(types)]
    assert found == [(kind, repr(value)) for kind, _, value in types]


@everywhere
def test_floats_keep_their_rows_in_a_long_result(rowcall, site):
    single = site.quirks.single
    table = site.create("t", f"{KEY}, a {single}, b {single}, c double precision")
    rows = [(n, n + 0.1, -n - 0.25, n + 0.5) for n in range(1, 601)]
    site.db.execute_many(f"INSERT INTO {table} VALUES (%s, %s, %s, %s)", rows)
    sent = Poller(rowcall, site, table=following(table)).poll()
    assert [(m["id"], *(float(m[name]) for name in "abc")) for m in sent] == rows


@everywhere
def test_unicode_and_large_values_arrive_whole(rowcall, site):
    quirks = site.quirks
    table = site.create(
        "t", f"{KEY}, s {quirks.text}, l {quirks.long_text}, b {quirks.long_binary}"
    )
    rows = [
        (1, UNICODE, UNICODE * 50_000, random.Random(1).randbytes(1_500_000)),
        (2, "😀" * 100, "x", b"\0"),
    ]
    site.db.execute_many(f"INSERT INTO {table} VALUES (%s, %s, %s, %s)", rows)
    sent = Poller(rowcall, site, table=following(table)).poll()
    assert [(m["id"], m["s"], m["l"], base64.b64decode(m["b"])) for m in sent] == rows


@everywhere
def test_awkward_names_stay_names(rowcall, site):
    key, other = "Order Id", "select; 'é' ]`?"
    columns = f"{site.quote(key)} integer NOT NULL PRIMARY KEY, {site.quote(other)} integer"
    table = site.create("Odd name's", columns)
    site.insert(table, "1, 10", "2, 20")
    poller = Poller(rowcall, site, table=following(table, key), rows_per_poll=1)
    rowcall("check")
    poller.poll()
    assert rowcall.lines("out") == [{key: 1, other: 10}, {key: 2, other: 20}]


@everywhere
def test_a_composite_watermark_pages_through_ties(rowcall, site):
    columns = f"a integer NOT NULL, b {site.quirks.text} NOT NULL, PRIMARY KEY (a, b)"
    table = site.create("t", columns)
    pairs = [(a, b) for a in (1, 2, 3) for b in "xyz"]
    site.insert(table, *(f"{a}, '{b}'" for a, b in reversed(pairs)))
    poller = Poller(rowcall, site, table=following(table, ["a", "b"]), rows_per_poll=2)
    assert [(m["a"], m["b"]) for m in poller.poll()] == pairs
    site.insert(table, "3, 'zz'", "4, 'a'")
    assert [(m["a"], m["b"]) for m in poller.poll()] == [(3, "zz"), (4, "a")]
    assert poller.poll() == []


@everywhere
def test_a_timestamp_watermark_keeps_its_fraction(rowcall, site):
    table = site.create("t", f"{KEY}, changed {site.quirks.timestamp} NOT NULL")

    def at(microseconds):
        return site.quirks.moment.format(f"2024-03-31 02:30:00.{microseconds}")

    site.insert(table, f"3, {at(123456)}", f"2, {at(123457)}", f"1, {at(123457)}")
    poller = Poller(rowcall, site, table=following(table, "changed"), rows_per_poll=1)
    assert ids(poller.poll()) == [3, 1, 2]
    assert poller.poll() == []
    site.insert(table, f"4, {at(123457)}")
    site.db.execute(f"UPDATE {table} SET changed = {at(123458)} WHERE id = 3")
    assert ids(poller.poll()) == [4, 3]


@only(lambda quirks: quirks.has_concurrent_writers)
def test_a_row_that_commits_late_arrives_once(rowcall, site):
    table = site.create("t", KEY)
    writer = site.begin()
    writer.execute(f"INSERT INTO {table} VALUES (2)")
    site.insert(table, 1, 3)
    poller = Poller(rowcall, site, table=following(table, order_wait="0s"))
    if not site.quirks.readers_wait:
        assert ids(poller.poll()) == [1, 3]
    writer.commit()
    poller.poll()
    assert poller.poll() == []
    assert sorted(ids(poller.sent())) == [1, 2, 3]


@everywhere
def test_no_uncommitted_row_is_read(rowcall, site):
    table = site.create("t", f"{KEY}, v integer")
    site.insert(table, "1, 0")
    writer = site.begin()
    writer.execute(f"INSERT INTO {table} VALUES (2, 9)")
    writer.execute(f"UPDATE {table} SET v = 9 WHERE id = 1")
    poller = Poller(rowcall, site, table=following(table))
    service = poller.run()
    # Where readers wait, nothing shows that the source has met the writer.
    time.sleep(2) if site.quirks.readers_wait else wait_until(poller.sent)
    writer.rollback()
    site.insert(table, "3, 0")
    wait_until(lambda: len(poller.sent()) > 1)
    service.terminate()
    assert poller.sent() == [{"id": 1, "v": 0}, {"id": 3, "v": 0}]


@only(lambda quirks: quirks.has_concurrent_writers)
def test_writers_that_commit_out_of_order_lose_nothing(rowcall, site):
    table = site.create("t", f"id {site.quirks.serial_key}, v integer")
    poller = Poller(rowcall, site, table=following(table, order_wait="0s"))
    service = poller.run()

    def write(seed, session):
        chance = random.Random(seed)
        for _ in range(60):
            session.execute("BEGIN")
            session.execute(f"INSERT INTO {table} (v) VALUES ({seed})")
            time.sleep(chance.uniform(0, 0.03))
            session.rollback() if chance.random() < 0.05 else session.commit()

    with ThreadPoolExecutor(16) as writers:
        list(writers.map(write, range(16), [site.connect() for _ in range(16)]))
    committed = site.db.column(f"SELECT id FROM {table} ORDER BY id")
    poller.poll()
    service.terminate()
    assert sorted(ids(poller.sent())) == committed
    assert site.quirks.readers_wait or ids(poller.sent()) != committed, "No row came late."


@everywhere
@pytest.mark.parametrize(
    ("setting", "where"),
    [("after_row", "id = ?"), ("after_poll", "id IN (:id)"), ("after_poll", "done = 0")],
    ids=["each", "list", "all"],
)
def test_a_query_source_marks_what_it_sent(rowcall, site, setting, where):
    table = site.create("t", f"{KEY}, done integer NOT NULL")
    site.insert(table, "1, 0", "2, 7", "3, 0")
    query = {
        "available": f"SELECT count(*) FROM {table} WHERE done = 0",
        "poll": f"SELECT id FROM {table} WHERE done = 0 ORDER BY id",
        setting: f"UPDATE {table} SET done = 1 WHERE {where}",
    }
    poller = Poller(rowcall, site, query=query)
    assert ids(poller.poll()) == [1, 3]
    assert site.db.column(f"SELECT done FROM {table} ORDER BY id") == [1, 7, 1]
    assert poller.poll() == []


def create_orders(site):
    """Gives the table of orders, that of lines, and the setting for their children."""
    text = site.quirks.text
    buyers = site.create("buyers", f"code {text} NOT NULL PRIMARY KEY, name {text}")
    orders = site.create(
        "orders", f"{KEY}, buyer {text}, FOREIGN KEY (buyer) REFERENCES {buyers} (code)"
    )
    lines = site.create(
        "lines", f"{KEY}, order_id integer, FOREIGN KEY (order_id) REFERENCES {orders} (id)"
    )
    site.insert(buyers, "'a', 'Ada'")
    children = {
        "person": {"table": buyers, "columns": "name"},
        "lines": {"table": lines, "columns": "id", "order_by": "id desc"},
    }
    return orders, lines, children


@everywhere
def test_children_are_found_by_their_foreign_keys(rowcall, site):
    orders, lines, children = create_orders(site)
    site.insert(orders, "1, 'a'", "2, NULL", "3, 'a'")
    site.insert(lines, "11, 1", "31, 3", "12, 1")
    assert Poller(rowcall, site, table=following(orders, children=children)).poll() == [
        {"id": 1, "buyer": "a", "person": {"name": "Ada"}, "lines": [{"id": 12}, {"id": 11}]},
        {"id": 2, "buyer": None, "person": None, "lines": []},
        {"id": 3, "buyer": "a", "person": {"name": "Ada"}, "lines": [{"id": 31}]},
    ]


@everywhere
def test_a_lookup_binds_each_row(rowcall, site):
    text = site.quirks.text
    table = site.create("t", f"{KEY}, code {text}")
    names = site.create("names", f"code {text} NOT NULL PRIMARY KEY, n integer")
    site.db.execute_many(f"INSERT INTO {names} VALUES (%s, %s)", [(UNICODE, 7), ("b", 8)])
    site.db.execute_many(f"INSERT INTO {table} VALUES (%s, %s)", [(1, "b"), (2, UNICODE)])
    flow = [{"lookup": {"sql": f"SELECT n FROM {names} WHERE code = :code"}}]
    sent = Poller(rowcall, site, table=following(table), flow=flow).poll()
    assert [(message["id"], message["n"]) for message in sent] == [(1, 8), (2, 7)]


@everywhere
def test_printed_triggers_feed_an_events_source(rowcall, site):
    orders, lines, children = create_orders(site)
    objects = {"Order": {"table": orders, "children": children}}
    poller = Poller(rowcall, site, events={"table": site.name("events"), "objects": objects})
    for _ in range(2):
        site.quirks.run_script(site, rowcall("triggers", "s").stdout)

    def changes():
        return [
            (m["verb"], m["key"]["id"], m["data"] and m["data"]["lines"]) for m in poller.poll()
        ]

    site.insert(orders, "1, 'a'", "2, 'a'")
    assert changes() == [("Create", 1, []), ("Create", 2, [])]
    site.insert(lines, "11, 1")
    assert changes() == [("Update", 1, [{"id": 11}])]
    site.db.execute(f"DELETE FROM {orders} WHERE id = 2")
    assert changes() == [("Delete", 2, None)]
    assert changes() == []


def failure_of(poller):
    service = poller.run()
    status = poller.until(lambda status: status["error"])
    assert "secret" not in service.terminate().stderr + status["error"]
    return status["state"], status["error"]


@everywhere
def test_a_missing_table_pauses_the_source(rowcall, site):
    name = site.name("missing")
    state, error = failure_of(Poller(rowcall, site, table=following(name)))
    assert state == "paused" and name in error


@only(lambda quirks: quirks.has_logins)
def test_a_wrong_password_pauses_the_source_and_is_not_shown(rowcall, site):
    table = following(site.create("t", KEY))
    state, error = failure_of(Poller(rowcall, site, {"password": "wrong-secret"}, table=table))
    assert state == "paused", error


@pytest.mark.parametrize(
    "site",
    [name for name, (_, q, _) in TARGETS.items() if q.has_logins and not OWN_URL],
    indirect=True,
)
def test_a_server_that_is_down_is_retried(rowcall, site):
    url = site.url.replace(str(site.port), str(reserve_port()), 1)
    state, error = failure_of(Poller(rowcall, site, {"url": url}, table=following("t")))
    assert state == "retrying", error
