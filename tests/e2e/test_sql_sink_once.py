"""With exactly_once the SQL sink writes each row once, whenever the process or its link dies.

ROWCALL_KILLS sets how often each test ends the process, and ROWCALL_SEED the moments.
"""

import os
import random
import shutil
import time

import pytest

import shop
from copies import changes, configure, into, parked
from harness import READER, wait_until
from targets import site_fixture  # noqa: F401
from test_crashes import SEED, writers

KILLS = int(os.environ.get("ROWCALL_KILLS", "5"))
ONCE = {"table": "copy", "exactly_once": True}
#: With no key, so that nothing but the sink keeps a row from being there twice.
COPY = "CREATE TABLE copy (id integer CHECK (id % 97 <> 0))"

SOURCES = {
    "table": {
        "table": {"name": "orders", "watermark": "id", "start": "beginning", "order_wait": "0s"},
        "flow": [{"map": {"id": "row.id"}}],
    },
    "query": {
        "query": {
            "poll": "SELECT id FROM orders WHERE item <> 'sent' ORDER BY id",
            "after_poll": "UPDATE orders SET item = 'sent' WHERE id IN (:id)",
        }
    },
    "events": {
        "events": {"table": "events", "objects": {"Order": {"table": "orders"}}},
        "flow": [{"map": {"id": "row.key.id"}}],
    },
}


def count(db):
    return db.value("SELECT count(*) FROM copy")


def await_more(db):
    before = count(db)
    wait_until(lambda: count(db) > before)


def prepare(rowcall, pg, db, url, kind="table"):
    shop.create(pg)
    db.execute(COPY)
    configure(rowcall, pg.url, url, ONCE, SOURCES[kind] | {"drain": True})
    if kind == "events":
        pg.execute(rowcall("triggers", "s").stdout)


def assert_each_once(rowcall, pg, db):
    rowcall("poll", expect=None)
    committed = pg.column("SELECT id FROM orders ORDER BY id")
    assert db.column("SELECT id FROM copy ORDER BY id") == [n for n in committed if n % 97 != 0]
    assert len(parked(rowcall)) == sum(n % 97 == 0 for n in committed)


def kill_again_and_again(rowcall, pg, db):
    chance = random.Random(SEED)
    with writers(pg):
        for _ in range(KILLS):
            service = rowcall.start()
            await_more(db)
            time.sleep(chance.uniform(0, 0.05))
            service.kill()


@into()
def test_kills_repeat_and_lose_no_row_of_a_table(rowcall, pg, site):
    prepare(rowcall, pg, site.db, site.url)
    kill_again_and_again(rowcall, pg, site.db)
    assert_each_once(rowcall, pg, site.db)


@pytest.mark.parametrize("kind", ["query", "events"])
def test_kills_repeat_and_lose_no_row_that_is_marked(rowcall, pg, kind):
    prepare(rowcall, pg, pg, None, kind)
    kill_again_and_again(rowcall, pg, pg)
    assert_each_once(rowcall, pg, pg)


def test_a_link_that_keeps_breaking_repeats_nothing(rowcall, pg, proxy):
    link = proxy(pg.server.port)
    prepare(rowcall, pg, pg, pg.url.replace(f":{pg.server.port}/", f":{link.port}/"))
    service = rowcall.start()
    with writers(pg):
        for _ in range(KILLS):
            await_more(pg)
            link.cut()
    service.terminate()
    assert_each_once(rowcall, pg, pg)


@into("postgres", "mariadb", "sqlite")
def test_a_state_that_missed_the_last_commit_repeats_nothing(rowcall, pg, site):
    prepare(rowcall, pg, site.db, site.url)
    shop.add(pg, 3)
    rowcall("poll")
    state, earlier = rowcall.folder / "state", rowcall.folder / "earlier"
    shutil.copytree(state, earlier)
    shop.add(pg, 3)
    rowcall("poll")
    shutil.rmtree(state)
    earlier.rename(state)
    shop.add(pg, 3)
    assert_each_once(rowcall, pg, site.db)


@into("postgres", "mariadb", "sqlite")
def test_an_instance_that_has_been_fenced_commits_nothing_under_its_claim(rowcall, pg, site):
    prepare(rowcall, pg, site.db, site.url)
    service = rowcall.start()
    shop.add(pg)
    wait_until(lambda: count(site.db) == 1)
    site.db.execute("UPDATE rowcall_progress SET claim_number = 1")
    shop.add(pg)
    service.wait_for_log("Another instance has taken over")
    service.terminate()
    claim = site.db.value("SELECT claim_number FROM rowcall_progress")
    assert count(site.db) == 1 or claim != 1
    assert_each_once(rowcall, pg, site.db)


@into()
def test_check_creates_no_progress_table_but_says_how(rowcall, pg, site):
    site.db.execute("CREATE TABLE copy (id integer, v text)")
    configure(rowcall, pg.url, site.url, ONCE, changes(pg, [(1, "a")]))
    said = rowcall("check").stdout
    site.db.execute(said[said.index("CREATE TABLE") :].splitlines()[0])
    assert "Progress is kept in" in rowcall("check").stdout
    rowcall("poll")
    assert site.db.column("SELECT sink_and_source FROM rowcall_progress") == ["out.s"]


def test_a_login_that_may_not_create_the_progress_table_is_told_what_to_run(rowcall, pg):
    pg.execute(f"CREATE TABLE copy (id integer, v text); GRANT INSERT ON copy TO {READER.user}")
    sink = ONCE | {"progress_table": '"My progress"'}
    configure(rowcall, pg.reader_url, None, sink, changes(pg, [(1, "a")]))
    assert "cannot be created" in rowcall("poll", expect=1).stderr
    said = rowcall("check", expect=1).stdout
    pg.execute(said[said.index("CREATE TABLE") :].splitlines()[0])
    assert "permission denied" in rowcall("check", expect=1).stdout
    pg.execute(f'GRANT INSERT, UPDATE ON "My progress" TO {READER.user}')
    rowcall("poll")
    assert count(pg) == 1


def test_a_progress_table_that_cannot_roll_back_is_refused(rowcall, pg, maria):
    maria.execute("CREATE TABLE copy (id integer, v text)")
    maria.execute("CREATE TABLE rowcall_progress (progress blob) ENGINE = MyISAM")
    configure(rowcall, pg.url, maria.url, ONCE, changes(pg, [(1, "a")]))
    assert "cannot roll back" in rowcall("poll", expect=1).stderr
    assert count(maria) == 0
