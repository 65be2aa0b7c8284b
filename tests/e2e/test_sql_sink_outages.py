"""Troubles that a database reports as it would a bad row, and commits that must outlast a crash."""

import pytest

from copies import KEY, changes, configure, into, parked
from harness import Postgres, wait_until
from mysql_tables import only_mariadb
from targets import odbc_url, site_fixture  # noqa: F401

ROWS = [(1, "a"), (2, "b")]
into_postgres = into("postgres", "odbc-postgres")


def pauses(rowcall, words):
    assert words in rowcall("poll", expect=1).stderr
    assert parked(rowcall) == []


def copied(db, table="copy"):
    return db.column(f"SELECT id FROM {table} ORDER BY id")


@into_postgres
@pytest.mark.parametrize(
    ("table", "words", "remedy"),
    [
        (
            "(id int, v text) PARTITION BY RANGE (id)",
            "no partition",
            "CREATE TABLE rest PARTITION OF copy DEFAULT",
        ),
        (
            "(id int, v text, n smallserial); SELECT setval('copy_n_seq', 32767)",
            "reached maximum value",
            "ALTER SEQUENCE copy_n_seq RESTART",
        ),
    ],
    ids=["partition", "sequence"],
)
def test_a_table_that_has_no_room_parks_nothing(rowcall, pg, site, table, words, remedy):
    pg.execute(f"CREATE TABLE copy {table}")
    configure(rowcall, pg.url, site.url, {"table": "copy"}, changes(pg, ROWS))
    pauses(rowcall, words)
    pg.execute(remedy)
    rowcall("poll")
    assert copied(pg) == [1, 2]


@only_mariadb
def test_an_auto_increment_that_has_run_out_parks_nothing(rowcall, pg, maria):
    maria.execute("""
        CREATE TABLE copy (id int, v text, n tinyint AUTO_INCREMENT KEY) AUTO_INCREMENT = 128""")
    configure(rowcall, pg.url, maria.url, {"table": "copy"}, changes(pg, ROWS))
    pauses(rowcall, "Out of range")


def test_a_server_that_is_out_of_transaction_ids_parks_nothing(rowcall, pg):
    with Postgres() as server:
        db = server.database()
        db.execute("CREATE TABLE copy (id int, v text)")
        # No vacuum gets past this one.
        db.execute("BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'old'")
        server.stop()
        ids_in_a_file = 2**20
        last_file = 2**31 // ids_in_a_file - 1
        (server.data / "pg_xact" / f"{last_file:04X}").write_bytes(bytes(ids_in_a_file // 4))
        (server.data / "pg_xact" / f"{last_file:04X}").chmod(0o666)
        server.run_tool("pg_resetwal", "-x", 2**31 - 2**15, server.data)
        server.start()
        source = changes(pg, ROWS)
        for url in [db.url, odbc_url("PostgreSQL Unicode", db)]:
            configure(rowcall, pg.url, url, {"table": "copy"}, source)
            pauses(rowcall, "wraparound")


@into()
def test_a_required_column_that_no_field_fills_parks_nothing(rowcall, pg, site):
    table = site.create("copy", f"{KEY}, v varchar(9), shop integer NOT NULL")
    configure(rowcall, pg.url, site.url, {"table": table}, changes(pg, ROWS))
    pauses(rowcall, "'shop'")


def test_a_null_beside_a_column_with_a_default_is_the_rows_fault(rowcall, pg):
    pg.execute("CREATE TABLE copy (id serial, shop_id int NOT NULL, v text NOT NULL)")
    source = changes(pg, [(None, "a"), (2, "b"), (3, "c")], "shop_id integer, v text")
    flow = [{"script": "if row.shop_id == 2 then row.v = nil end return row"}]
    configure(rowcall, pg.url, None, {"table": "copy"}, source | {"flow": flow})
    assert "1 accepted, 2 parked" in rowcall("poll", expect=1).stderr


@into_postgres
def test_a_commit_waits_for_the_disk_whatever_the_servers_default(rowcall, pg, site):
    pg.execute(f"""
        ALTER DATABASE {pg.name} SET synchronous_commit = off;
        CREATE TABLE copy (id int, v text, waits text DEFAULT current_setting('synchronous_commit'))
        """)
    configure(rowcall, pg.url, site.url, {"table": "copy"}, changes(pg, ROWS))
    rowcall("poll")
    assert pg.column("SELECT waits FROM copy") == ["local", "local"]


@into("sqlite", "odbc-sqlite")
def test_a_commit_to_sqlite_outlasts_a_power_cut(rowcall, pg, site):
    extra = 3
    table = site.create("copy", "id integer, level integer")
    statement = f"INSERT INTO {table} SELECT :id, synchronous FROM pragma_synchronous"
    configure(rowcall, pg.url, site.url, {"statement": statement}, changes(pg, ROWS))
    rowcall("poll")
    assert site.db.column(f"SELECT level FROM {table}") == [extra, extra]


def recovers(rowcall, db, remedy):
    """The refusal sticks to its session, as it does on a server that is the primary no more."""
    service = rowcall.start()
    service.wait_for_log("only")
    db.execute(remedy)

    def arrived():
        rowcall("poll", expect=None)
        return copied(db) == [1, 2]

    wait_until(arrived)


@into_postgres
def test_a_session_that_postgres_made_read_only_is_replaced(rowcall, pg, site):
    pg.execute("CREATE TABLE copy (id int, v text)")
    configure(rowcall, pg.url, site.url, {"table": "copy"}, changes(pg, ROWS))
    pg.execute(f"ALTER DATABASE {pg.name} SET default_transaction_read_only = on")
    recovers(rowcall, pg, f"ALTER DATABASE {pg.name} RESET ALL")


@into("mariadb", "odbc-mariadb")
def test_a_session_that_mysql_made_read_only_is_replaced(rowcall, pg, maria, site):
    maria.execute("""
        CREATE TABLE copy (id int, v text);
        CREATE TABLE demoted AS SELECT 1 AS n;
        CREATE TRIGGER refuse BEFORE INSERT ON copy FOR EACH ROW
          IF @refused OR EXISTS (SELECT 1 FROM demoted) THEN
            SET @refused = 1;
            SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1836, MESSAGE_TEXT = 'In read-only mode';
          END IF""")
    configure(rowcall, pg.url, site.url, {"table": "copy"}, changes(pg, ROWS))
    recovers(rowcall, maria, "DELETE FROM demoted")


@into("mariadb", "odbc-mariadb")
def test_a_signal_blames_its_row_whatever_its_number(rowcall, pg, maria, site):
    maria.execute(f"""
        CREATE TABLE copy ({KEY}, v text);
        CREATE TRIGGER refuse BEFORE INSERT ON copy FOR EACH ROW
          IF NEW.id = 1 THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 5500; END IF""")
    configure(rowcall, pg.url, site.url, {"table": "copy"}, changes(pg, ROWS))
    assert "1 accepted, 1 parked" in rowcall("poll", expect=1).stderr
    assert copied(maria) == [2]


@into("odbc-mariadb")
def test_an_error_raised_at_login_is_not_taken_for_a_rows(rowcall, pg, maria, site):
    maria.execute(f"CREATE TABLE copy ({KEY}, v text)")
    url = site.url + ";INITSTMT={SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Closed today'}"
    configure(rowcall, pg.url, url, {"table": "copy"}, changes(pg, ROWS))
    said = rowcall("poll", expect=1).stderr
    assert "Closed today" in said
    assert "these rows" not in said
    assert parked(rowcall) == []
