"""The log's formats, and what never reaches it."""

import fcntl
import json
import os
import signal
from datetime import datetime

import pytest

import queries
import shop
from harness import READER, Login, Reply, wait_until
from harness.processes import spawn

PRIVATE = "Lovelace"


def await_error(rowcall, service, source="orders"):
    """Gives the error of the status, once the log has its line."""
    service.wait_for_log(f" error {source}: ")
    return wait_until(lambda: rowcall.status(source)["error"])


def assert_only_the_status_quotes_the_row(rowcall, source="orders"):
    service = shop.start(rowcall)
    assert PRIVATE in await_error(rowcall, service, source)
    log = service.terminate().stderr
    assert "‹hidden›" in log
    assert PRIVATE not in log


def test_json_lines_name_their_source_and_a_reload_changes_the_level(rowcall, sqlite):
    shop.create(sqlite, table="other")
    rowcall.configure({"log": {"format": "json"}, **shop.config(sqlite)})
    service = shop.start(rowcall)
    service.wait_for_log('"error"')
    rowcall.configure(
        {"log": {"format": "json", "level": "error"}, **shop.config(sqlite, every="")}
    )
    shop.reload(service)
    config = shop.config(sqlite, table="other")
    rowcall.configure({"log": {"format": "json", "level": "warning"}, **config})
    service.signal(signal.SIGHUP)
    shop.await_status(rowcall, state="idle")

    lines = [json.loads(line) for line in service.terminate().stderr.splitlines()]
    assert all(datetime.fromisoformat(line["time"]).tzinfo for line in lines)
    assert sorted(
        (line["level"], line.get("source", ""), line["message"][:7]) for line in lines
    ) == [
        ("error", "", "Not rel"),
        ("error", "orders", rowcall.status("orders")["last_error"]["message"][:7]),
        ("info", "", "Running"),
    ]


@pytest.mark.parametrize("bad_rows", [{"on_error": "stop"}, {"pause_after": 2}])
def test_what_a_script_says_of_a_row_is_left_out(rowcall, sqlite, bad_rows):
    # The row tries to close the marks around it.
    shop.create(sqlite)
    shop.add(sqlite, 3, f"char(8250) || '{PRIVATE}'")
    rowcall.configure(
        shop.config(
            sqlite, flow=[{"script": "assert(row.id < 0, row.item) return row"}], **bad_rows
        )
    )
    assert_only_the_status_quotes_the_row(rowcall)


def test_what_a_receiver_says_of_a_row_is_left_out(rowcall, sqlite, receiver):
    shop.create(sqlite)
    shop.add(sqlite, 1, f"'{PRIVATE}'")
    receiver.respond = lambda request: Reply(422, body=request.body)
    rowcall.configure(shop.config(sqlite, shop.web(receiver), on_error="stop"))
    assert_only_the_status_quotes_the_row(rowcall)


@pytest.mark.parametrize(
    ("server", "statements"),
    [
        ("pg", {"poll": "SELECT id, name::integer FROM job"}),
        ("pg", {"after_row": "UPDATE job SET done = name::integer WHERE id = ?"}),
        ("pg", {"poll": "SELECT id, refuse(name) FROM job"}),
        ("maria", {"after_row": "UPDATE job SET done = name WHERE id = ?"}),
        ("sqlite", {"poll": "SELECT id, json_extract('{}', name) AS x FROM job"}),
    ],
)
def test_what_a_database_says_of_a_row_is_left_out(rowcall, request, server, statements):
    db = request.getfixturevalue(server)
    db.execute("CREATE TABLE job (id integer PRIMARY KEY, name text, done integer DEFAULT 0)")
    db.execute("INSERT INTO job (id, name) VALUES (1, %s)", [PRIVATE])
    if server == "pg":
        db.execute("""CREATE FUNCTION refuse(text) RETURNS int LANGUAGE plpgsql
                      AS $$ BEGIN RAISE USING MESSAGE = $1, ERRCODE = 'U0001'; END $$""")
    queries.configure(rowcall, db, {"poll": queries.POLL} | statements)
    assert_only_the_status_quotes_the_row(rowcall, "s")


def test_a_position_that_holds_text_is_left_out(rowcall, sqlite):
    sqlite.execute("CREATE TABLE orders (id text PRIMARY KEY)")
    sqlite.execute("INSERT INTO orders VALUES (%s)", [PRIVATE])
    rowcall.configure(shop.config(sqlite))
    rowcall("poll")
    sqlite.execute("DROP TABLE orders; CREATE TABLE orders (id text PRIMARY KEY)")
    sqlite.execute("INSERT INTO orders VALUES ('Babbage')")
    assert_only_the_status_quotes_the_row(rowcall)


def test_secrets_are_left_out(rowcall, pg, receiver):
    shop.create(pg, 1)
    secret = "open-sesame"
    receiver.respond = lambda request: Reply(401, body=f"{request.path} {request.headers}")
    sink = {"url": f"{receiver.url}/{secret}?key={secret}", "headers": {"Authorization": secret}}
    config = shop.config(pg, {"out": {"http": sink}})
    config["databases"]["locked"] = {"url": pg.url_for(Login(READER.user, secret))}
    config["sources"]["refused"] = shop.source(database="locked")
    rowcall.configure(config)
    service = shop.start(rowcall)
    assert "401" in await_error(rowcall, service)
    assert "authentication failed" in await_error(rowcall, service, "refused")
    rowcall.configure(f"databases: {{shop: {{password: {secret}: [}}}}")
    assert "Not reloaded" in shop.reload(service)
    log = service.terminate().stderr
    assert secret not in log
    assert READER.password not in log


def test_a_blocked_standard_error_stalls_neither_delivery_nor_the_stop(rowcall, sqlite):
    shop.create(sqlite)
    rowcall.configure(shop.config(sqlite, flow=[{"script": "assert(row.item) return row"}]))
    reader, writer = os.pipe()
    os.write(writer, b"\n" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    command = [rowcall.binary, "run"]
    with spawn(command, cwd=rowcall.folder, env=rowcall.env, stderr=writer) as process:
        try:
            # Each parked row draws a line of the log.
            for last in 2, 4:
                shop.add(sqlite, 2, "CASE n WHEN 2 THEN 'tea' END")
                shop.await_ids(rowcall, list(range(2, last + 1, 2)))
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(reader)
            os.close(writer)
