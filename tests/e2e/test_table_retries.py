"""Which row a table source sends when a dead letter is retried."""

import pytest

from tables import Source

FAILING = {"flow": [{"filter": "row.v ~= 'bad' or error('No.')"}]}


def letters(rowcall):
    return rowcall("dead-letters", "list", "t", "--json").json()


@pytest.mark.parametrize("gone", [False, True])
def test_without_a_key_no_other_row_is_taken_for_the_parked_one(rowcall, db, gone):
    db.execute("CREATE TABLE t (id integer, v text); INSERT INTO t VALUES (1, 'good'), (1, 'bad')")
    Source(rowcall, db, source=FAILING).poll(expect=1)
    if gone:
        db.execute("DELETE FROM t WHERE v = 'bad'")
    source = Source(rowcall, db)
    rowcall("dead-letters", "retry", "t")
    assert source.values("v") == ["good", "bad"]


def test_without_a_key_a_row_too_large_to_keep_is_found_among_its_ties(rowcall, pg):
    pg.execute("""
        CREATE TABLE t (id integer, v text, filler text);
        INSERT INTO t VALUES (1, 'good', ''), (1, 'bad', repeat('x', 1100000))""")
    Source(rowcall, pg, source=FAILING).poll(expect=1)
    assert [letter["row"] for letter in letters(rowcall)] == [None]
    source = Source(rowcall, pg)
    rowcall("dead-letters", "retry", "t")
    assert source.values("v") == ["good", "bad"]


def test_a_retry_finds_a_row_whose_key_is_spelled_anew(rowcall, sqlite):
    sqlite.execute("""
        CREATE TABLE t (id integer UNIQUE NOT NULL, name text COLLATE NOCASE PRIMARY KEY, v text);
        INSERT INTO t VALUES (1, 'a', NULL), (2, 'b', NULL), (3, 'c', NULL)""")
    source = Source(rowcall, sqlite, source={"flow": [{"filter": "row.v > ''"}]})
    source.poll(expect=1)
    sqlite.execute("UPDATE t SET v = 'mended', name = iif(id = 2, 'B', name)")
    rowcall("dead-letters", "retry", "t")
    assert source.values("name") == ["a", "B", "c"]


def test_two_spellings_of_one_key_both_find_the_row(rowcall, sqlite):
    sqlite.execute("""
        CREATE TABLE t (id integer UNIQUE NOT NULL, name text COLLATE NOCASE PRIMARY KEY, v text);
        INSERT INTO t VALUES (1, 'a', 'bad')""")
    source = Source(rowcall, sqlite, source=FAILING)
    source.poll(expect=1)
    sqlite.execute("UPDATE t SET id = 2, name = 'A'")
    source.poll(expect=1)
    sqlite.execute("UPDATE t SET name = 'a', v = 'mended'")
    source = Source(rowcall, sqlite)
    rowcall("dead-letters", "retry", "t")
    assert source.values("v") == ["mended", "mended"]


def test_a_parent_that_has_gone_is_not_sent_without_its_children(rowcall, sqlite):
    sqlite.execute("""
        CREATE TABLE t (id integer PRIMARY KEY);
        CREATE TABLE lines (parent integer, v text);
        INSERT INTO t VALUES (1);
        INSERT INTO lines VALUES (1, 'more than the limit allows')""")
    children = {"lines": {"table": "lines", "match": {"parent": "id"}}}
    Source(rowcall, sqlite, children=children, max_size="20B").poll(expect=1)
    sqlite.execute("DELETE FROM t")
    Source(rowcall, sqlite, children=children)
    rowcall("dead-letters", "retry", "t", expect=1)
    [letter] = letters(rowcall)
    assert (letter["row"]["id"], letter["reason"]) == (
        1,
        "The row cannot be found again, and was parked without its children.",
    )
