"""Table sources that name a pattern."""

import pytest

from harness import wait_until


def make_table(db, name, *items):
    db.execute(f"CREATE TABLE {name} (id {db.serial_key}, item text)")
    for item in items:
        db.execute(f"INSERT INTO {name} (item) VALUES (%s)", [item])


def configure(rowcall, db, sink=None, message=None, **table):
    table = {"pattern": "orders_*", "watermark": "id", "start": "beginning", **table}
    source = {"database": "shop", "every": "50ms", "to": "out", "table": table}
    rowcall.configure(
        {
            "databases": {"shop": {"url": db.reader_url}},
            "sinks": {"out": sink or {"file": {"path": "out.jsonl"}}},
            "sources": {"all": {**source, "message": message or {}}},
        }
    )


def items(rowcall):
    return sorted(row["item"] for row in rowcall.lines("out.jsonl"))


def tables(rowcall):
    return sorted(source["name"].split(".")[-1] for source in rowcall.status()["sources"])


def test_each_table_that_matches_is_a_source(rowcall, db):
    make_table(db, "orders_eu", "tea")
    make_table(db, "ORDERS_US", "jam")
    make_table(db, "orders_old", "left out")
    make_table(db, "refunds", "no match")
    configure(rowcall, db, exclude="*_old")
    assert rowcall("check").stdout.count("Source all.") == 2
    rowcall("poll")
    assert items(rowcall) == ["jam", "tea"]
    assert sorted(name.lower() for name in tables(rowcall)) == ["orders_eu", "orders_us"]
    rowcall("poll", "all")
    assert items(rowcall) == ["jam", "tea"]


def test_a_new_table_is_read_from_its_beginning_though_the_start_is_now(rowcall, db):
    make_table(db, "orders_eu", "before the start")
    configure(rowcall, db, start="now", find_every="100ms")
    service = rowcall.start()
    wait_until(lambda: [source["started"] for source in rowcall.status()["sources"]] == [True])
    make_table(db, "fresh", "before it was found")
    db.execute("ALTER TABLE fresh RENAME TO orders_us")
    db.execute("INSERT INTO orders_eu (item) VALUES ('after the start')")
    wait_until(lambda: items(rowcall) == ["after the start", "before it was found"])
    service.terminate()

    make_table(db, "orders_uk", "while it was stopped")
    rowcall("poll")
    assert items(rowcall) == ["after the start", "before it was found", "while it was stopped"]


def test_an_edit_of_the_pattern_hides_no_new_table(rowcall, sqlite):
    make_table(sqlite, "orders_eu", "before the start")
    make_table(sqlite, "refunds", "before it was let in")
    configure(rowcall, sqlite, start="now")
    rowcall("poll")
    make_table(sqlite, "orders_us", "new")
    configure(rowcall, sqlite, start="now", pattern=["orders_*", "ref*"])
    rowcall("poll")
    assert items(rowcall) == ["new"]


def test_a_shared_state_in_the_same_database_is_no_match(rowcall, pg):
    make_table(pg, "orders_eu", "tea")
    table = {"pattern": "*", "watermark": "id", "start": "beginning"}
    rowcall.configure(
        {
            "state": pg.url,
            "databases": {"shop": {"url": pg.url}},
            "sinks": {"out": {"file": {"path": "out.jsonl"}}},
            "sources": {"all": {"database": "shop", "to": "out", "table": table}},
        }
    )
    rowcall("poll")
    assert tables(rowcall) == ["orders_eu"]


def test_a_dropped_table_leaves_and_the_others_go_on(rowcall, pg):
    make_table(pg, "orders_eu", "tea")
    make_table(pg, "orders_us", "jam")
    configure(rowcall, pg, pattern="public.orders_*", find_every="100ms")
    service = rowcall.start()
    wait_until(lambda: items(rowcall) == ["jam", "tea"])
    pg.execute("DROP TABLE orders_us")
    service.wait_for_log("The table public.orders_us has gone")
    wait_until(lambda: tables(rowcall) == ["orders_eu"])
    service.terminate()


@pytest.mark.parametrize("pattern", ["orders*", "orders_*"])
def test_a_partitioned_tables_rows_are_sent_once(rowcall, pg, pattern):
    pg.execute("CREATE TABLE orders (id int PRIMARY KEY, item text) PARTITION BY RANGE (id)")
    pg.execute("CREATE TABLE orders_1 PARTITION OF orders FOR VALUES FROM (1) TO (10)")
    pg.execute("INSERT INTO orders VALUES (1, 'tea')")
    configure(rowcall, pg, pattern=pattern)
    rowcall("poll")
    assert items(rowcall) == ["tea"]


def test_a_table_without_the_watermark_pauses_alone(rowcall, pg):
    make_table(pg, "orders_eu", "tea")
    pg.execute("CREATE TABLE orders_odd (number int)")
    configure(rowcall, pg)
    rowcall("poll", expect=1)
    assert items(rowcall) == ["tea"]
    assert "no column 'id'" in rowcall.status("all.public.orders_odd")["error"]


def test_a_pattern_that_matches_nothing_says_so(rowcall, pg):
    configure(rowcall, pg)
    assert "No table" in rowcall("check", expect=1).stdout
    assert "No table" in rowcall("check", "all", expect=1).stdout
    rowcall("poll", expect=1)
    assert "No table" in rowcall.status("all")["error"]


def test_a_pattern_whose_tables_are_all_excluded_waits_for_more(rowcall, sqlite):
    make_table(sqlite, "orders_eu", "left out")
    configure(rowcall, sqlite, exclude="*_eu")
    rowcall("check")
    rowcall("poll")
    assert "no table of its own" in rowcall("poll", "all", expect=2).stderr
    make_table(sqlite, "orders_us", "jam")
    rowcall("poll")
    assert items(rowcall) == ["jam"]


def test_a_command_for_one_source_takes_a_table_and_not_the_pattern(rowcall, pg):
    make_table(pg, "orders_eu", "tea")
    configure(rowcall, pg)
    rowcall("poll")
    assert "is a pattern" in rowcall("position", "all", "--set", "now", expect=2).stderr
    assert rowcall("position", "all.public.orders_eu").stdout == "1\n"


def test_each_table_can_have_its_own_topic(rowcall, pg, kafka):
    for table, item in [("orders_eu", "tea"), ("orders_us", "jam")]:
        make_table(pg, table, item)
        kafka.create_topic(name=f"patterns.public.{table}")
    sink = {"kafka": {"brokers": kafka.brokers}}
    configure(rowcall, pg, sink, {"topic_name": "patterns.{schema}.{table}"})
    rowcall("poll")
    assert b"tea" in kafka.read("patterns.public.orders_eu")[0].value
    assert b"jam" in kafka.read("patterns.public.orders_us")[0].value


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"name": "orders"}, "takes only one of"),
        ({"watermark": []}, "at least one name"),
    ],
)
def test_wrong_settings_are_refused_before_any_table_is_found(rowcall, sqlite, table, words):
    configure(rowcall, sqlite, **table)
    assert words in rowcall("run", expect=2).stderr
