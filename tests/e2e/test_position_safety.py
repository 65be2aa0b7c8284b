"""A position is never applied to rows that it was not read from."""

import shutil
import subprocess

import pytest

from harness import OWNER, Postgres
from tables import Source, add, numbered_table, pid, put, timed_table


def having_read(rowcall, db, rows=5, running=False):
    numbered_table(db, rows)
    source = Source(rowcall, db)
    if running:
        source.run()
    source.delivers(range(1, rows + 1))
    return source


@pytest.mark.parametrize("running", [False, True], ids=["poll", "run"])
@pytest.mark.parametrize("rows", [2, 5])
def test_a_table_that_was_truncated_and_refilled_is_reported(rowcall, pg, rows, running):
    source = having_read(rowcall, pg, running=running)
    with pg.begin() as session:
        session.execute("TRUNCATE t RESTART IDENTITY")
        add(session, rows, "new")
        session.commit()
    assert "rowcall position t --set" in source.poll(expect=1)
    source.move("beginning")
    source.delivers([1, 2, 3, 4, 5, *range(1, rows + 1)])


def test_a_table_made_anew_is_reported_though_it_has_passed_the_position(rowcall, db):
    source = having_read(rowcall, db)
    db.execute(f"DROP TABLE t; CREATE TABLE t (id {db.serial_key}, v text)")
    add(db, 9, "new")
    assert "was truncated or made anew" in source.poll(expect=1)
    assert source.values() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("seen_empty", [False, True])
def test_numbers_that_were_reset_are_reported(rowcall, db, seen_empty):
    source = having_read(rowcall, db)
    db.execute("DELETE FROM t")
    if seen_empty:
        source.poll()
    postgres = db.kind == "postgres"
    db.execute("SELECT setval('t_id_seq', 1, false)" if postgres else "DELETE FROM sqlite_sequence")
    add(db, 2, "new")
    assert "rowcall position t --set" in source.poll(expect=1)
    assert source.status()["error"]


def test_an_older_dump_restored_to_a_new_cluster_is_reported(rowcall, pg):
    source = having_read(rowcall, pg)
    dump = subprocess.run(["pg_dump", pg.url], check=True, capture_output=True).stdout
    add(pg, 2)
    source.delivers(range(1, 8))
    with Postgres() as other:
        other.execute(f"CREATE DATABASE {pg.name}")
        url = pg.url.replace(f":{pg.server.port}/", f":{other.port}/")
        subprocess.run(["psql", url], input=dump, check=True, capture_output=True)
        with pg.connect(url) as session:
            add(session, 4, "new")
        source.url = pg.url_for(port=other.port)
        source.configure()
        assert "is now on another server" in source.poll(expect=1)
        source.move(5)
        source.delivers([*range(1, 8), 6, 7, 8, 9])


def test_a_faithful_copy_of_a_file_is_read_on_and_an_older_one_is_not(rowcall, sqlite, tmp_path):
    source = having_read(rowcall, sqlite)
    old, new = (f"sqlite:{shutil.copy(sqlite.path, tmp_path / name)}" for name in ["old", "new"])
    add(sqlite.connect(new))
    source.url = new
    source.configure()
    source.delivers(range(1, 7))
    add(sqlite.connect(old), 3, "other")
    source.url = old
    source.configure()
    assert "in another file" in source.poll(expect=1)


def test_a_position_is_not_applied_in_another_database(rowcall, pg):
    source = having_read(rowcall, pg)
    with pg.server.database() as other:
        numbered_table(other, 9)
        source.url = other.reader_url
        source.configure()
        assert f"was read in the database {pg.name}" in source.poll(expect=1)


@pytest.mark.parametrize("change", [{"name": "other"}, {"watermark": "v"}])
def test_a_position_is_not_applied_to_another_table_or_column(rowcall, db, change):
    source = having_read(rowcall, db)
    db.execute("CREATE TABLE other AS SELECT * FROM t")
    source.configure(**change)
    assert "The position 5 belongs to" in source.poll(expect=1)
    source.move("beginning")
    source.delivers([1, 2, 3, 4, 5] * 2)


def test_a_renamed_source_does_not_skip_its_backlog(rowcall, db):
    source = having_read(rowcall, db)
    add(db)
    source.name = "renamed"
    source.configure(start="now")
    assert "add 'renamed_from: t'" in source.poll(expect=1)
    source.source = {"renamed_from": "t"}
    source.configure()
    source.delivers(range(1, 7))


@pytest.mark.parametrize(
    "steps",
    [
        ["DELETE FROM t WHERE id > 97"],
        ["DELETE FROM t"],
        ["ALTER TABLE t ADD w integer DEFAULT 7; CREATE INDEX by_w ON t (w)", "VACUUM FULL"],
        ["UPDATE t SET v = 'done'", "DELETE FROM t WHERE id = 100"],
        ["UPDATE t SET v = 'done'", "VACUUM FULL"],
        ["UPDATE t SET v = 'done' WHERE id = 100; CREATE INDEX by_v ON t (v)", "VACUUM FULL"],
        ["DELETE FROM t WHERE id > 97", "VACUUM FULL"],
    ],
    ids="; ".join,
)
def test_housekeeping_raises_no_alarm(rowcall, db, steps):
    source = having_read(rowcall, db, 100)
    for step in steps:
        db.execute(step if db.kind == "postgres" else step.removesuffix(" FULL"))
        source.poll()
    add(db)
    source.delivers(range(1, 102))


def test_truncating_without_a_reset_raises_no_alarm(rowcall, pg):
    source = having_read(rowcall, pg)
    pg.execute("TRUNCATE t")
    add(pg)
    source.delivers(range(1, 7))


def test_partitions_come_and_go_without_an_alarm(rowcall, pg):
    pg.execute("""
        CREATE TABLE t (id serial PRIMARY KEY, v text) PARTITION BY RANGE (id);
        CREATE TABLE a PARTITION OF t FOR VALUES FROM (1) TO (3);
        CREATE TABLE b PARTITION OF t FOR VALUES FROM (3) TO (5)""")
    add(pg, 4)
    source = Source(rowcall, pg)
    source.poll()
    pg.execute("""
        UPDATE t SET v = 'done';
        DROP TABLE a;
        CREATE TABLE c PARTITION OF t FOR VALUES FROM (5) TO (7)""")
    add(pg)
    source.delivers([1, 2, 3, 4, 5])


def test_setting_the_position_to_itself_accepts_the_table_and_keeps_the_gaps(rowcall, pg):
    numbered_table(pg)
    put(pg, 1, 3)
    source = Source(rowcall, pg)
    source.poll()
    pg.execute("TRUNCATE t; INSERT INTO t VALUES (1, 'new'), (3, 'new')")
    source.poll(expect=1)
    source.move(3)
    put(pg, 2, 4)
    source.delivers([1, 3, 2, 4])


@pytest.mark.parametrize("running", [False, True], ids=["poll", "run"])
def test_the_position_can_be_moved_either_way(rowcall, db, running):
    source = having_read(rowcall, db, 3, running)
    assert source.move(1).stdout == "1\n"
    source.delivers([1, 2, 3, 2, 3])
    assert "whole numbers" in source.move("3 OR 1", expect=2).stderr
    source.move(50)
    assert "new rows may not be read" in source.poll(expect=1)
    assert source.move("now").stdout == "3\n"
    add(db)
    source.delivers([1, 2, 3, 2, 3, 4])


def test_a_value_of_the_wrong_type_leaves_the_position_alone(rowcall, pg):
    timed_table(pg, "id serial PRIMARY KEY")
    add(pg)
    source = Source(rowcall, pg, watermark="at")
    source.poll()
    assert "is no value of" in source.move("teatime", expect=2).stderr
    source.delivers([1])


def test_a_binary_position_is_written_in_base64(rowcall, db):
    kind, form = ("bytea", r"'\x{}'") if db.kind == "postgres" else ("blob", "x'{}'")
    db.execute(f"CREATE TABLE t (id {kind} NOT NULL PRIMARY KEY)")
    put(db, *map(form.format, ["01", "02", "ff"]))
    source = Source(rowcall, db)
    assert "'tea!' is no value of id" in source.move("tea!", expect=2).stderr
    source.move("Ag==")
    source.delivers(["/w=="])


def test_a_row_below_all_that_is_watched_is_reported(rowcall, db):
    numbered_table(db)
    put(db, 10, 11)
    source = Source(rowcall, db, late_window="1ms")
    source.delivers([10, 11])
    source.poll()
    put(db, 9)
    assert "The watermark must only go up" in source.poll(expect=1)


@pytest.mark.parametrize("table", [{"select": "SELECT id FROM t"}, {"watermark": ["id", "v"]}])
def test_a_source_that_was_renamed_and_edited_does_not_skip_its_backlog(rowcall, db, table):
    having_read(rowcall, db)
    source = Source(rowcall, db, start="now", **table)
    source.name = "renamed"
    source.configure()
    assert "add 'renamed_from: t'" in source.poll(expect=1)


def test_a_row_that_matches_again_does_not_pause(rowcall, db):
    numbered_table(db, 3)
    source = Source(rowcall, db, where="v <> 'held'")
    source.poll()
    db.execute("UPDATE t SET v = 'held' WHERE id = 3")
    source.poll()
    db.execute("UPDATE t SET v = 'back' WHERE id = 3")
    assert "began to match again" in source.poll(expect=1)
    add(db)
    source.delivers([1, 2, 3, 4])


def test_a_new_join_keeps_the_position(rowcall, pg):
    pg.execute("CREATE TABLE c AS SELECT 'x' AS name")
    numbered_table(pg, 2)
    source = Source(rowcall, pg, select="SELECT id, v FROM t", key="id")
    source.poll()
    source.configure(select="SELECT id, name, v FROM t JOIN c ON true")
    add(pg)
    source.delivers([1, 2, 3])


def test_a_new_column_type_keeps_the_position(rowcall, pg):
    pg.execute("CREATE TABLE t (id serial PRIMARY KEY, v numeric(9, 2) DEFAULT 1)")
    put(pg, 1)
    source = Source(rowcall, pg)
    source.poll()
    pg.execute("ALTER TABLE t ALTER v TYPE numeric(12, 4)")
    put(pg, 2)
    source.delivers([1, 2])


def test_refreshing_a_materialised_view_keeps_the_position(rowcall, pg):
    numbered_table(pg, 2)
    pg.execute("CREATE MATERIALIZED VIEW m AS SELECT *, now() FROM t; GRANT SELECT ON m TO reader")
    source = Source(rowcall, pg, name="m", key="id")
    source.poll()
    add(pg)
    pg.execute("REFRESH MATERIALIZED VIEW m")
    source.delivers([1, 2, 3])


@pytest.mark.parametrize("more", ["", ", v serial PRIMARY KEY"], ids=["no key", "another key"])
def test_a_new_unique_index_keeps_the_position(rowcall, pg, more):
    pg.execute(f"CREATE TABLE t (id integer NOT NULL{more})")
    put(pg, 1, 3)
    source = Source(rowcall, pg)
    source.poll()
    pg.execute("CREATE UNIQUE INDEX ON t (id)")
    put(pg, 2, 4)
    source.delivers([1, 3, 2, 4])


def test_a_whole_dump_in_a_new_cluster_is_read_on_with_no_wait_for_the_old_writers(rowcall, pg):
    numbered_table(pg, 1)
    add(pg.begin())
    add(pg)
    source = Source(rowcall, pg, order_wait="forever")
    source.until(lambda status: status["held_by"])
    dump = subprocess.run(["pg_dump", pg.url], check=True, capture_output=True).stdout
    with Postgres() as other:
        other.execute(f"CREATE DATABASE {pg.name}")
        url = pg.url_for(OWNER, port=other.port)
        subprocess.run(["psql", url], input=dump, check=True, capture_output=True)
        source.url = pg.url_for(port=other.port)
        source.configure()
        with pg.connect(url) as session:
            add(session)
            source.delivers([1, 3, 4])
            # The new cluster's own writers are seen, under whatever ids it gives them.
            session.execute("BEGIN")
            add(session)
            with pg.connect(url) as later:
                add(later)
            assert pid(session) in source.until(lambda status: status["held_by"])["held_by"]
            session.commit()
        source.delivers([1, 3, 4, 5, 6])
