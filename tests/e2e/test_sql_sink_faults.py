"""The SQL sink parks a bad row alone, pauses for a wrong setting, and never waits for itself."""

import pytest

from copies import KEY, changes, configure, following, into, parked
from harness import READER, wait_until
from targets import site_fixture  # noqa: F401

both_ways = pytest.mark.parametrize("once", [False, True], ids=["ordinary", "exactly_once"])


def ids(db, table):
    return db.column(f"SELECT id FROM {table} ORDER BY id")


def parked_ids(rowcall):
    return sorted(letter["row"]["id"] for letter in parked(rowcall))


def await_status(rowcall, condition):
    return wait_until(lambda: condition(status := rowcall.status("s")) and status)


@into()
@both_ways
def test_bad_rows_are_parked_alone_inside_a_batch(rowcall, pg, site, once):
    table = site.create("copy", f"{KEY}, v varchar(9) NOT NULL CHECK (length(v) < 9)")
    site.insert(table, "150, 'there'")
    bad = {1: None, 2: "too long a text", 77: None, 150: "again", 300: None}
    source = changes(pg, [(n, bad.get(n, "fine")) for n in range(1, 301)])
    configure(rowcall, pg.url, site.url, {"table": table, "exactly_once": once}, source)
    assert "295 accepted, 5 parked" in rowcall("poll", expect=1).stderr
    assert parked_ids(rowcall) == list(bad)
    assert ids(site.db, table) == [n for n in range(1, 301) if n not in bad or n == 150]


@into("postgres", "odbc-postgres")
@both_ways
def test_a_deferred_constraint_parks_only_the_row_that_breaks_it(rowcall, pg, site, once):
    pg.execute(f"CREATE TABLE copy ({KEY}, parent int REFERENCES copy INITIALLY DEFERRED)")
    # The parents of 1 and 2 come later, that of 4 never does, and 5 depends on 4.
    given = [(1, 2), (2, 6), (3, None), (4, 99), (5, 4), (6, 3)]
    source = changes(pg, given, "id integer, parent integer")
    configure(rowcall, pg.url, site.url, {"table": "copy", "exactly_once": once}, source)
    rowcall("poll", expect=1)
    assert (ids(pg, "copy"), parked_ids(rowcall)) == ([1, 2, 3, 6], [4, 5])


@into("sqlite", "odbc-sqlite")
@both_ways
def test_a_refusal_that_ends_the_transaction_loses_no_other_row(rowcall, pg, site, once):
    table = site.create("copy", "id integer, v text NOT NULL ON CONFLICT ROLLBACK")
    source = changes(pg, [(n, None if n in (20, 41) else "") for n in range(1, 61)])
    configure(rowcall, pg.url, site.url, {"table": table, "exactly_once": once}, source)
    rowcall("poll", expect=1)
    assert parked_ids(rowcall) == [20, 41]
    assert ids(site.db, table) == [n for n in range(1, 61) if n not in (20, 41)]


@both_ways
def test_a_source_that_stops_writes_nothing_past_its_bad_row(rowcall, pg, once):
    pg.execute(f"CREATE TABLE copy ({KEY}, v text NOT NULL)")
    source = changes(pg, [(1, ""), (2, ""), (3, None), (4, "")], on_error="stop")
    configure(rowcall, pg.url, None, {"table": "copy", "exactly_once": once}, source)
    assert "not-null" in rowcall("poll", expect=1).stderr
    assert (ids(pg, "copy"), parked(rowcall)) == ([1, 2], [])
    pg.execute("UPDATE t SET v = ''")
    rowcall("poll")
    assert ids(pg, "copy") == [1, 2, 3, 4]


@into("mariadb", "odbc-mariadb")
def test_a_lenient_server_cuts_nothing_and_an_oversize_row_is_parked(rowcall, pg, site):
    table = site.create("copy", "id int AUTO_INCREMENT PRIMARY KEY, v varchar(3), w longtext")
    given = [(0, "abc", ""), (1, "abcd", ""), (2, "", "x" * 2**20), (3, "", "x" * 900_000)]
    source = changes(pg, given, "id integer, v text, w text")
    configure(rowcall, pg.url, site.url, {"table": table}, source)
    before = site.db.query("SELECT @@global.sql_mode, @@global.max_allowed_packet")[0]
    lenient = "SET GLOBAL sql_mode = %s, GLOBAL max_allowed_packet = %s"
    site.db.execute(lenient, ["", 2**20])
    try:
        rowcall("poll", expect=1)
    finally:
        site.db.execute(lenient, before)
    assert ids(site.db, table) == [0, 3]
    cut, oversize = (letter["reason"] for letter in parked(rowcall))
    assert "too long" in cut
    assert "takes only 1 MB" in oversize


def test_a_row_too_large_for_an_index_is_parked(rowcall, pg):
    pg.execute(f"CREATE TABLE copy ({KEY}, v text UNIQUE)")
    noise = pg.value("SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n")
    configure(rowcall, pg.url, None, {"table": "copy"}, changes(pg, [(1, noise), (2, "")]))
    rowcall("poll", expect=1)
    assert (ids(pg, "copy"), parked_ids(rowcall)) == ([2], [1])


@into()
def test_a_missing_table_or_column_pauses_until_it_is_there(rowcall, pg, site):
    table = site.name("copy")
    configure(rowcall, pg.url, site.url, {"table": table}, changes(pg, [(1, "a")]))
    assert "There is no table" in rowcall("check", expect=1).stdout
    assert "There is no table" in rowcall("poll", expect=1).stderr
    site.db.execute(f"CREATE TABLE {table} ({KEY})")
    assert "has no column 'v'" in rowcall("check", expect=1).stdout
    assert "has no column 'v'" in rowcall("poll", expect=1).stderr
    site.db.execute(f"ALTER TABLE {table} ADD v varchar(9)")
    rowcall("poll")
    assert (ids(site.db, table), parked(rowcall)) == ([1], [])


def test_a_column_that_is_added_at_both_ends_causes_no_pause(rowcall, pg):
    pg.execute("CREATE TABLE t (n serial PRIMARY KEY); CREATE TABLE copy (n int)")
    configure(rowcall, pg.url, None, {"table": "copy"})
    service = rowcall.start()
    pg.execute("INSERT INTO t DEFAULT VALUES")
    wait_until(lambda: pg.query("SELECT * FROM copy"))
    pg.execute("ALTER TABLE copy ADD v int; ALTER TABLE t ADD v int; INSERT INTO t VALUES (2, 7)")
    wait_until(lambda: pg.query("SELECT * FROM copy WHERE v = 7"))
    assert "no column" not in service.terminate().stderr


def test_a_missing_grant_pauses_a_running_source_until_it_is_given(rowcall, pg):
    pg.execute(f"CREATE TABLE copy ({KEY}, v text)")
    configure(rowcall, pg.reader_url, None, {"table": "copy"}, changes(pg, [(1, "a")]))
    assert "permission denied" in rowcall("check", expect=1).stdout
    service = rowcall.start()
    service.wait_for_log("Running")
    assert "permission denied" in await_status(rowcall, lambda s: s["state"] == "paused")["error"]
    pg.execute(f"GRANT INSERT ON copy TO {READER.user}")
    wait_until(lambda: ids(pg, "copy") == [1], timeout=90)
    assert parked(rowcall) == []


@pytest.mark.parametrize(
    ("sink", "said"),
    [
        ({"table": "heap", "mode": "upsert"}, "has no primary key"),
        ({"table": "copy", "mode": "upsert", "key": "v"}, "no unique index on just v"),
        ({"table": "copy", "mode": "upsert", "columns": {"v": "v"}}, "no field fills that column"),
        ({"table": "copy", "columns": {"id": "idd"}}, "Did you mean 'id'?"),
        ({"tables": {"Order": "copy"}}, "needs events"),
        ({"statement": "INSERT INTO copy VALUES (:id, :w)"}, "names 'w'"),
        ({"statement": "INSERT INTO nowhere VALUES (:id)"}, "does not exist"),
    ],
)
def test_settings_that_do_not_fit_the_table_park_nothing(rowcall, pg, sink, said):
    pg.execute(f"CREATE TABLE copy ({KEY}, v text); CREATE TABLE heap (LIKE copy)")
    configure(rowcall, pg.url, None, sink, changes(pg, [(1, "a")]))
    assert said in rowcall("check", expect=1).stdout
    assert said in rowcall("poll", expect=1).stderr
    assert parked(rowcall) == []


@pytest.mark.parametrize(
    ("sink", "said"),
    [
        ({"table": "t", "database": "form"}, "Did you mean 'from'?"),
        ({"table": "t", "key": "id"}, "'key' has no meaning"),
        ({"table": "t", "progress_table": "p"}, "'progress_table' has no meaning"),
        ({"table": "t", "exactly_once": True, "progress_table": "p; DROP"}, "not the name"),
        ({"statement": "INSERT INTO t VALUES (:id); COMMIT"}, "Leave out BEGIN"),
        ({"statement": "DELETE FROM t"}, "takes nothing from a record"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_their_line(rowcall, sqlite, sink, said):
    configure(rowcall, sqlite.url, None, sink)
    error = rowcall("check", expect=2).stderr
    assert said in error
    assert "rowcall.yaml:" in error


@into("mariadb", "odbc-mariadb")
@pytest.mark.parametrize("way", ["table", "statement"])
def test_an_engine_that_cannot_roll_back_is_refused(rowcall, pg, site, way):
    site.db.execute("CREATE TABLE copy (id int, v text) ENGINE = MyISAM")
    sink = {way: "copy" if way == "table" else "INSERT INTO copy VALUES (:id, :v)"}
    configure(rowcall, pg.url, site.url, sink, changes(pg, [(1, "a")]))
    assert "MyISAM, which cannot roll back" in rowcall("poll", expect=1).stderr
    assert ids(site.db, "copy") == []


def test_an_outage_is_waited_out(rowcall, pg, proxy):
    link = proxy(pg.server.port)
    pg.execute(f"CREATE TABLE copy ({KEY}, v text); GRANT ALL ON copy TO {READER.user}")
    sink = {"table": "copy", "mode": "upsert"}
    configure(rowcall, pg.url, pg.url_for(port=link.port), sink, changes(pg, [(1, "a")]))
    service = rowcall.start()
    wait_until(lambda: ids(pg, "copy") == [1])
    link.stop()
    pg.execute("INSERT INTO t (id) VALUES (2)")
    await_status(rowcall, lambda status: "Database 'to'" in (status["error"] or ""))
    link.start()
    wait_until(lambda: ids(pg, "copy") == [1, 2])
    link.freeze()
    pg.execute("INSERT INTO t (id) VALUES (3)")
    service.terminate(timeout=25)
    assert parked(rowcall) == []


def marking(lock=""):
    poll = f"SELECT id FROM t WHERE done = 0 ORDER BY id {lock}"
    return {"query": {"poll": poll, "after_row": "UPDATE t SET done = 1 WHERE id = :id"}}


def fill(db):
    db.execute(f"CREATE TABLE t ({KEY}, done integer)")
    db.execute("INSERT INTO t VALUES (1, 0), (2, 0)")


@into("postgres", "mariadb")
@both_ways
def test_a_source_that_holds_the_only_connection_can_feed_its_own_database(rowcall, site, once):
    fill(site.db)
    site.db.execute(f"CREATE TABLE copy ({KEY})")
    sink = {"table": "copy", "exactly_once": once}
    configure(rowcall, site.url, None, sink, marking(), max_connections=1)
    rowcall("poll")
    assert ids(site.db, "copy") == ids(site.db, "t WHERE done = 1") == [1, 2]


def test_a_wait_for_the_lock_of_its_own_source_is_explained(rowcall, pg):
    fill(pg)
    pg.execute("CREATE TABLE copy (id int REFERENCES t)")
    configure(rowcall, pg.url, None, {"table": "copy"}, marking("FOR UPDATE"))
    assert "nor point to them with a foreign key" in rowcall("poll", expect=1).stderr
    assert ids(pg, "t WHERE done = 0") == [1, 2]


@into("sqlite", "odbc-sqlite")
def test_a_source_that_locks_its_file_cannot_feed_it(rowcall, sqlite, site):
    fill(sqlite)
    sqlite.execute(f"CREATE TABLE copy ({KEY})")
    for sink_url in [None, site.url]:
        configure(rowcall, sqlite.url, sink_url, {"table": "copy"}, marking())
        assert "locks its SQLite file" in rowcall("check", expect=1).stdout
        assert "locks its SQLite file" in rowcall("poll", expect=1).stderr


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_table_source_can_feed_its_own_file(rowcall, sqlite, journal):
    sqlite.execute(f"""
        PRAGMA journal_mode = {journal};
        CREATE TABLE t (n integer PRIMARY KEY); CREATE TABLE copy (n integer);
        WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 30000)
        INSERT INTO t SELECT n FROM s""")
    configure(rowcall, sqlite.url, None, {"table": "copy"}, following(), max_connections=1)
    rowcall("poll")
    assert sqlite.query("SELECT count(*), count(DISTINCT n) FROM copy") == [(30000, 30000)]


@both_ways
def test_a_row_that_is_left_out_of_a_polls_message_is_not_written(rowcall, pg, once):
    pg.execute(f"CREATE TABLE copy ({KEY}, v text)")
    rows = [(1, "a"), (2, "no XML has \x01"), (3, "c")]
    source = changes(pg, rows, message={"per": "poll", "format": "xml"})
    configure(rowcall, pg.url, None, {"table": "copy", "exactly_once": once}, source)
    rowcall("poll", expect=1)
    assert parked_ids(rowcall) == [2]
    assert ids(pg, "copy") == [1, 3]
