"""Tests, the catalogue and previews: what a form asks before anything is saved."""

from datetime import datetime, timedelta
from urllib.parse import urlencode

import pytest

import shop
from harness import Reply
from serving import Served


def create_shop(db):
    db.execute(f"""
        CREATE TABLE customers (id {db.serial_key}, name text);
        CREATE TABLE orders (id {db.serial_key}, buyer_id bigint REFERENCES customers, item text);
        CREATE TABLE lines (order_id bigint REFERENCES orders, sku text, changed_at timestamp);
        CREATE TABLE invoices (order_id bigint PRIMARY KEY REFERENCES orders (id));
        CREATE TABLE "odd.name" (note text)""")


def preview(admin, source, **options):
    draft = {"sources": {"new": {key: value for key, value in source.items() if key != "to"}}}
    return admin.post("/drafts/sources/new/preview", {"draft": draft, **options})


def cells(grid):
    return [record["cells"] for record in grid["records"]]


def test_a_test_says_where_reading_will_start_and_saves_nothing(rowcall, pg):
    shop.create(pg, 2, table="adt_outbox")
    admin = Served(rowcall).admin

    def test(table):
        draft = {
            "databases": {"shop": {"url": pg.reader_url}},
            "sinks": {"out": {"stdout": {}}},
            "sources": {"new": shop.source("now", table)},
        }
        return admin.post("/drafts/sources/new/test", {"draft": draft})

    found = test("public.adt_outbox")
    assert found["ok"]
    assert found["findings"][0]["text"] == (
        "Connected to public.adt_outbox. When the source is switched on it starts after id 2; "
        "rows already there are not read."
    )
    assert found["findings"][-1]["text"].startswith("Sink out: ")
    missing = test("public.nothing")
    assert not missing["ok"]
    assert "There is no table public.nothing" in missing["findings"][0]["text"]
    assert admin.get("/settings/databases")["entries"] == admin.get("/sources")["sources"] == []


def test_a_wrong_password_is_a_finding(rowcall, pg):
    draft = {"databases": {"new": {"url": pg.reader_url, "password": "not-the-password"}}}
    found = Served(rowcall).admin.post("/drafts/databases/new/test", {"draft": draft})
    assert not found["ok"]
    assert "password" in found["findings"][0]["text"]
    assert "not-the-password" not in str(found)


def test_the_catalogue_suggests_a_watermark_and_children(rowcall, db):
    create_shop(db)
    admin = Served(rowcall, shop.config(db, enabled=False)).admin
    tables = admin.post("/drafts/databases/shop/tables", {})["tables"]
    names = {table["table"]: table["name"] for table in tables}
    assert names.keys() == {"customers", "orders", "lines", "invoices", "odd.name"}
    assert len({table["schema"] for table in tables}) == 1

    def describe(name):
        return admin.post("/drafts/databases/shop/table", {"table": names[name], "children": True})

    marks = [describe(name)["likely_watermark"] for name in ["orders", "lines", "odd.name"]]
    assert marks == ["id", "changed_at", None]
    children = {child.pop("name"): child for child in describe("orders")["children"]}
    assert children == {
        "buyer": {"table": names["customers"], "match": {"id": "buyer_id"}, "single": True},
        "invoices": {"table": names["invoices"], "match": {"order_id": "id"}, "single": True},
        "lines": {"table": names["lines"], "match": {"order_id": "id"}, "single": False},
    }
    source = shop.source()
    source["table"]["children"] = children
    assert admin.post("/drafts/sources/new/test", {"draft": {"sources": {"new": source}}})["ok"]


def test_a_query_is_described_and_previewed_without_a_change(rowcall, db):
    shop.create(db, 3)
    admin = Served(rowcall, shop.config(db, database={"url": db.url}, enabled=False)).admin
    taking = "DELETE FROM orders RETURNING id, item"
    columns = admin.post("/drafts/databases/shop/columns", {"sql": taking})["columns"]
    assert [column["name"] for column in columns] == ["id", "item"]
    wrong = admin.post("/drafts/databases/shop/columns", {"sql": "SELECT x FROM orders"}, 422)
    assert "x" in wrong["error"]

    marking = {
        "poll": "SELECT * FROM orders WHERE item = 'tea'",
        "after_row": "UPDATE orders SET item = 'sent' WHERE id = ?",
    }
    for query in [{"poll": taking}, marking]:
        assert len(preview(admin, {"database": "shop", "query": query})["messages"]) == 3
    assert db.column("SELECT item FROM orders") == ["tea"] * 3


def test_a_preview_shows_each_step(rowcall, db):
    shop.create(db, 5)
    admin = Served(rowcall, shop.config(db, enabled=False)).admin
    flow = [
        {"filter": "row.id ~= 2"},
        {"script": "if row.id == 3 then error('unlucky') end return row"},
        {"map": {"n": "row.id * 10", "what": "row.item"}},
    ]
    shown = preview(admin, shop.source(flow=flow), limit=4)
    assert cells(shown["input"]) == [[str(n), "tea"] for n in (1, 2, 3, 4)]
    assert [step["kind"] for step in shown["steps"]] == ["filter", "script", "map"]
    rows = [[record["row"] for record in step["output"]["records"]] for step in shown["steps"]]
    assert rows == [[0, 2, 3], [0, 3], [0, 3]]
    [failure] = shown["steps"][1]["failures"]
    assert (failure["row"], "unlucky" in failure["reason"]) == (2, True)
    assert [m["body"] for m in shown["messages"]] == [f'{{"n":{n},"what":"tea"}}' for n in (10, 40)]
    assert not shown["from_beginning"]

    broken = preview(admin, shop.source("now", flow=[flow[0], {"filter": "row.itme"}, flow[2]]))
    assert broken["from_beginning"]
    assert [bool(step["output"]) for step in broken["steps"]] == [True, False, False]
    assert "Did you mean 'item'?" in broken["steps"][1]["error"]

    assert len(admin.post("/sources/orders/preview")["messages"]) == 5
    assert (shop.ids(rowcall), admin.get("/sources/orders")["started"]) == ([], False)


@pytest.mark.parametrize(
    ("method", "options", "calls"),
    [("GET", {}, 1), ("POST", {}, 0), ("POST", {"make_calls": True}, 1)],
)
def test_a_preview_posts_only_when_asked(rowcall, sqlite, receiver, method, options, calls):
    shop.create(sqlite, 1)
    receiver.respond = lambda _: Reply(body="yes")
    admin = Served(rowcall, shop.config(sqlite, enabled=False)).admin
    flow = [{"call": {"url": receiver.url, "method": method, "into": "answer"}}]
    shown = preview(admin, shop.source(flow=flow), **options)
    assert len(receiver.requests) == len(shown["messages"]) == calls
    assert bool(shown["steps"][0]["error"]) == (calls == 0)


def test_a_preview_of_large_rows_is_cut(rowcall, sqlite):
    shop.create(sqlite)
    shop.add(sqlite, item="hex(zeroblob(500000))")
    admin = Served(rowcall, shop.config(sqlite, enabled=False)).admin
    reply = admin.request("POST", "/sources/orders/preview")
    assert cells(reply.json()["input"]) == [["1", "0" * 4096 + "…"]]
    assert len(reply.body) < 100_000


def test_a_cron_expression_gives_its_next_runs(rowcall):
    admin = Served(rowcall).admin

    def cron(expression, expect=None, **more):
        return admin.get("/cron?" + urlencode({"expression": expression, **more}), expect)

    runs = [datetime.fromisoformat(run) for run in cron("*/10 * * * *")["runs"]]
    assert [run - runs[0] for run in runs] == [timedelta(minutes=10 * n) for n in range(5)]
    assert cron("0 9 * * *", time_zone="Asia/Kolkata")["runs"][0].endswith("T03:30:00Z")
    assert "minute field" in cron("61 * * * *", 400)["error"]
    assert "IANA" in cron("0 9 * * *", 400, time_zone="../x")["error"]
