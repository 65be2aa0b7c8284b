"""The SQL sink's statements for Oracle, SQL Server and Db2, on a stand-in for those servers."""

import pytest

from harness.stand_in import StandIn

VENDORS = ["oracle", "sqlserver", "db2", "db2-zos", "db2-i", "standard"]
TIME_DIGITS = "all_tab_columns|INFORMATION_SCHEMA|syscat.columns"


@pytest.fixture(params=VENDORS)
def db(request, tmp_path):
    stand_in = StandIn(request.param, tmp_path)
    stand_in.sql(
        "CREATE TABLE changes (n INT PRIMARY KEY, id INT, total DECIMAL(9, 2), made TIMESTAMP(3))",
        "CREATE TABLE copy (id INT PRIMARY KEY, total DECIMAL(9, 2) NOT NULL, made TIMESTAMP(3))",
    )
    stand_in.answers[TIME_DIGITS] = [["MADE", 3]]
    yield stand_in
    stand_in.close()


def copy(db, totals, **sink):
    """Polls a change for each id and total, and gives the rows that the table then has."""
    made = "TIMESTAMP '2024-03-31 02:30:00.833'"
    for n, (key, total) in enumerate(totals, 1):
        db.sql(f"INSERT INTO changes VALUES ({n}, {key}, {total}, {made})")
    table = {"name": "changes", "watermark": "n", "start": "beginning"}
    db.configure(
        {"sql": {"database": "shop"} | sink}, table=table | {"columns": ["id", "total", "made"]}
    )
    db("check")
    assert db.asked("^INSERT INTO .* WHERE 1 = 0") and db.calls[-1].sql != "commit"
    assert db("poll")["error"] is None
    return [
        (int(key), float(total)) for key, total in db.sql("SELECT id, total FROM copy ORDER BY id")
    ]


def test_an_upsert_merges_and_parks_a_bad_row_alone(db):
    totals = [(1, 1), (2, 2), (1, 3), (3, "NULL"), (4, 4)]
    assert copy(db, totals, table="copy", mode="upsert") == [(1, 3), (2, 2), (4, 4)]
    assert db.sql("SELECT DISTINCT made FROM copy") == [["2024-03-31T02:30:00.833"]]
    assert db.asked("^ROLLBACK (TO SAVEPOINT|TRANSACTION) rowcall_part")
    assert bool(db.asked(r"^MERGE .* WITH \(HOLDLOCK\) .*;$")) == (db.vendor == "sqlserver")


def test_inserts_commit_with_their_progress(db):
    assert copy(db, [(1, 1), (2, 2)], table="copy", exactly_once=True) == [(1, 1), (2, 2)]
    calls = [call.sql.split()[0] for call in db.calls]
    first_row = db.calls.index(db.asked("^INSERT INTO .*COPY")[0])
    assert calls[first_row - 2 : first_row + 3] == ["begin", "UPDATE", "INSERT", "INSERT", "commit"]
    assert db.sql("SELECT sink_and_source FROM rowcall_progress") == [["out.orders"]]
