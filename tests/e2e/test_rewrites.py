"""Migrations that meet a poll. PostgreSQL shows a rewritten table as empty to an older snapshot."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import orders
from event_table import add, left, only_postgres
from event_table import shop as shop
from harness import wait_until

pytestmark = only_postgres

REWRITES = {
    "retyped": "ALTER TABLE lines ALTER id TYPE int USING id + 0",
    "refilled": """CREATE TEMP TABLE copy AS TABLE lines; TRUNCATE lines;
                   INSERT INTO lines TABLE copy""",
}
TABLE = {"name": "orders", "watermark": "id", "start": {"after": 9}}
MARK = "UPDATE orders SET total = 0 WHERE id IN (:id)"
CHILDREN = {"children": {"lines": orders.LINES["lines"] | {"match": {"order_id": "id"}}}}
JOIN = "SELECT o.id, item FROM orders o LEFT JOIN lines ON order_id = o.id WHERE total = 1"
SOURCES = {
    "table": {"table": TABLE | CHILDREN},
    "query": {
        "query": {"poll": "SELECT id FROM orders WHERE total = 1", "after_row": MARK} | CHILDREN
    },
    "join": {"query": {"poll": JOIN, "after_row": MARK}},
    "events": orders.events(**CHILDREN),
}


def begin_beside(rowcall, shop, source, rewrite):
    """Gives the open transaction of a migration that began while the source was running."""
    orders.configure(rowcall, shop, source)
    rowcall.start()
    wait_until(lambda: rowcall.status("s")["last_good_poll"])
    migration = shop.begin()
    migration.execute(rewrite)
    return migration


def await_waiters(shop, count):
    waits = """SELECT count(*) FROM pg_stat_activity
               WHERE datname = current_database() AND wait_event_type = 'Lock'"""
    wait_until(lambda: shop.value(waits) >= count)


def commit_once_awaited(migration, shop):
    await_waiters(shop, 1)
    migration.commit()


@pytest.mark.parametrize(
    ("source", "rewrite"), [*((source, "retyped") for source in SOURCES), ("table", "refilled")]
)
def test_a_child_that_is_rewritten_is_not_taken_for_empty(rowcall, shop, source, rewrite):
    shop.execute("""ALTER TABLE lines DROP CONSTRAINT lines_order_id_fkey;
                    DROP TABLE notes; INSERT INTO lines VALUES (1, 10, 'tea')""")
    migration = begin_beside(rowcall, shop, SOURCES[source], REWRITES[rewrite])
    shop.execute("INSERT INTO orders (id, total) VALUES (10, 1)")
    add(shop, "Create 10")
    commit_once_awaited(migration, shop)
    [message] = wait_until(lambda: rowcall.lines("out.jsonl"))
    assert "tea" in str(message)


def test_an_object_whose_table_is_rewritten_is_not_taken_for_gone(rowcall, shop):
    rewrite = "ALTER TABLE orders ALTER total TYPE bigint"
    migration = begin_beside(rowcall, shop, orders.events(missing_row="skip"), rewrite)
    add(shop, "Update 1")
    commit_once_awaited(migration, shop)
    wait_until(lambda: not left(shop))
    assert orders.briefly(rowcall.lines("out.jsonl")) == ["Update 1"]


def test_a_query_source_keeps_its_key_if_a_column_is_dropped_as_it_starts(rowcall, shop, kafka):
    shop.execute("ALTER TABLE orders ADD extra int; UPDATE orders SET total = 1 WHERE id = 7")
    query = {"poll": "SELECT * FROM orders WHERE total = 1", "after_row": MARK}
    topic = kafka.create_topic()
    sink = {"kafka": {"brokers": kafka.brokers, "topic": topic}}
    orders.configure(rowcall, shop, {"query": query}, sink)
    # The migration gets its lock once the poll has been described, and before the table has.
    holder, migration = shop.begin(), shop.begin()
    holder.execute("LOCK orders")
    rowcall.start()
    await_waiters(shop, 1)
    with ThreadPoolExecutor(1) as thread:
        dropped = thread.submit(migration.execute, "ALTER TABLE orders DROP extra")
        await_waiters(shop, 2)
        holder.commit()
        dropped.result()
    commit_once_awaited(migration, shop)
    assert wait_until(lambda: kafka.read(topic))[0].key == b"7"
