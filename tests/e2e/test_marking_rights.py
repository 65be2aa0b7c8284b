"""`check` finds out that a login may read its rows but not mark them."""

from types import SimpleNamespace

import pytest

import orders
from event_table import only_postgres
from event_table import shop as shop
from harness import READER
from queries import MARK, POLL, add_jobs, configure, pending


@pytest.mark.parametrize(
    "marking",
    [{"after_row": MARK}, {"after_poll": "UPDATE job SET done = 1 WHERE id IN (:id)"}],
    ids=["row", "list"],
)
def test_a_query_needs_the_right_to_mark(rowcall, pg, marking):
    add_jobs(pg, 2)
    configure(rowcall, SimpleNamespace(url=pg.reader_url), {"poll": POLL, **marking})
    assert "permission denied for table job" in rowcall("check", expect=1).stdout
    pg.execute(f"GRANT UPDATE (done) ON job TO {READER.user}")
    rowcall("check")
    assert pending(pg) == [1, 2]


@only_postgres
@pytest.mark.parametrize(("first", "second"), [("UPDATE", "DELETE"), ("DELETE", "UPDATE")])
def test_events_need_the_rights_to_fail_and_to_finish(rowcall, shop, first, second):
    orders.configure(rowcall, SimpleNamespace(url=shop.reader_url), orders.events())
    shop.execute(f"GRANT {first} ON ALL TABLES IN SCHEMA public TO {READER.user}")
    assert "permission denied" in rowcall("check", expect=1).stdout
    shop.execute(f"GRANT {second} ON ALL TABLES IN SCHEMA public TO {READER.user}")
    rowcall("check")
