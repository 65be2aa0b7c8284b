"""The commands of a first hour: demo, tail, init, check and preview."""

import signal
import subprocess

import pytest

import shop
from commands import attached
from commands import begin as begin
from harness import READER, wait_until
from shop import ids, last_line, up_to


def test_demo_shows_rows_and_finds_the_slow_one(rowcall):
    demo = rowcall.start("demo", env={"TMPDIR": str(rowcall.folder)})
    wait_until(lambda: '"id":6,' in demo.stdout)
    seen = [row["id"] for row in demo.terminate().lines()]
    assert sorted(seen) == up_to(len(seen))
    assert seen.index(6) > seen.index(7)
    assert not list(rowcall.folder.iterdir())


@pytest.mark.parametrize(
    ("start", "expected"), [("now", [4]), ("beginning", up_to(4)), (2, [3, 4])]
)
def test_tail_follows_a_table_and_leaves_nothing(rowcall, db, start, expected):
    shop.create(db, 3)
    tail = rowcall.start("tail", db.reader_url, "orders", "--start", start)
    tail.wait_for_log("by id")
    shop.add(db)
    wait_until(lambda: '"id":4' in tail.stdout)
    tail.signal(signal.SIGINT)
    assert [row["id"] for row in tail.wait().lines()] == expected
    assert not list(rowcall.folder.iterdir())


@pytest.mark.parametrize("rows", [1, 50_000])
def test_tail_ends_quietly_when_its_reader_leaves(rowcall, sqlite, rows):
    shop.create(sqlite, rows)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with attached(rowcall, "tail", sqlite.url, "orders", "--start", "beginning", **pipes) as tail:
        assert tail.stdout.readline() == b'{"id":1,"item":"tea"}\n'
        tail.stdout.close()
        assert tail.wait(30) == 0
        assert b"pipe" not in tail.stderr.read()


def test_tail_outlives_its_terminal_under_nohup(rowcall, sqlite):
    shop.create(sqlite)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with attached(rowcall, "tail", sqlite.url, "orders", through=["nohup"], **pipes) as tail:
        assert b"Following" in tail.stderr.readline()
        tail.send_signal(signal.SIGHUP)
        for number in up_to(3):
            shop.add(sqlite)
            assert b'"id":%d' % number in tail.stdout.readline()


def test_tail_says_what_is_wrong_with_its_arguments(rowcall, db):
    db.execute("CREATE TABLE notes (body text)")
    shop.create(db)
    assert "There is no table" in rowcall("tail", db.reader_url, "ordres", expect=1).stderr
    assert "--watermark" in rowcall("tail", db.reader_url, "notes", expect=2).stderr
    for wrong in ["--every", "soon"], ["--start", "yesterday"]:
        assert "arguments:" not in rowcall("tail", db.reader_url, "orders", *wrong, expect=2).stderr


def test_init_writes_a_configuration_that_works(rowcall, db):
    shop.create(db, 2)
    db.execute("""CREATE TABLE "Odd: name #1" ("Key" integer PRIMARY KEY)""")
    db.execute("CREATE TABLE notes (body text)")
    assert "2 sources" in rowcall("init", db.reader_url).stderr
    assert "starts after id 2" in rowcall("check").stdout
    rowcall("poll")
    shop.add(db)
    assert rowcall("poll").lines() == [{"id": 3, "item": "tea"}]


@pytest.mark.parametrize("prefix", ["sqlite:", "sqlite://", "jdbc:sqlite:"])
def test_init_into_another_folder_still_finds_a_relative_database(rowcall, sqlite, prefix):
    shop.create(sqlite, 2)
    (rowcall.folder / "conf").mkdir()
    (rowcall.folder / "here.db").symlink_to(sqlite.path)
    rowcall("init", prefix + "here.db", "-c", "conf/rowcall.yaml")
    assert "starts after id 2" in rowcall("check", "-c", "conf/rowcall.yaml").stdout


def test_init_keeps_a_password_in_a_private_file(rowcall, pg):
    shop.create(pg)
    said = rowcall("init", pg.reader_url)
    assert READER.password not in said.stdout + said.stderr + rowcall.config_file.read_text()
    assert (rowcall.folder / "rowcall.url").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["rowcall.yaml", "rowcall.url"])
def test_init_replaces_a_file_only_by_force(rowcall, pg, name):
    shop.create(pg)
    (rowcall.folder / name).write_text("mine")
    assert "--force" in rowcall("init", pg.reader_url, expect=2).stderr
    assert (rowcall.folder / name).read_text() == "mine"
    rowcall("init", pg.reader_url, "--force")
    rowcall("check")
    assert (rowcall.folder / "rowcall.url").stat().st_mode & 0o777 == 0o600


def test_init_without_a_url_writes_a_valid_file(rowcall):
    rowcall("init")
    assert rowcall.status("orders")["started"] is False


def test_check_says_where_reading_starts_and_changes_nothing(rowcall, db):
    shop.create(db, 2)
    rowcall.configure(shop.config(db, start="now"))
    table = "public.orders" if db.kind == "postgres" else "orders"
    assert (
        f"Connected to {table}. When the source is switched on it starts after id 2; "
        "rows already there are not read."
    ) in rowcall("check").stdout
    rowcall("preview", "orders")
    assert list(rowcall.folder.iterdir()) == [rowcall.config_file]


def test_check_reports_each_fault_and_a_missing_index(rowcall, db, receiver):
    receiver.stop()
    rowcall.configure(shop.config(db, shop.web(receiver)))
    said = rowcall("check", expect=1).stdout
    assert "orders, or this user cannot see it." in said
    assert said.count("FAILED") == 2
    db.execute("CREATE TABLE orders (id integer, item text)")
    receiver.start()
    assert "No index serves id" in rowcall("check").stdout


def test_preview_shows_the_next_messages_and_moves_nothing(rowcall, db, begin):
    shop.create(db, 2)
    begin(db)
    rowcall("poll")
    shop.add(db, 20)
    for _ in range(2):
        assert [row["id"] for row in rowcall("preview", "orders", "-n", 3).lines()] == [3, 4, 5]
    assert "Reading goes on after id 2." in rowcall("check").stdout
    assert ids(rowcall) == [1, 2]
    assert last_line(rowcall("poll")) == "Read 20 rows: 20 messages, 20 accepted."
