"""The two stores: their common suite, grants, moving, and backup and restore."""

import os
import shutil
import subprocess
import uuid

import pytest

import shop
from harness import OWNER, Login
from harness.rowcall import BINARY


@pytest.fixture
def state(postgres):
    with postgres.database() as database:
        yield database


def on_state(rowcall, db, url, **settings):
    rowcall.configure({"state": url, **shop.config(db, **settings)})


def test_one_suite_passes_on_both_stores(state):
    state.execute(f"ALTER DATABASE {state.name} SET synchronous_commit = off")
    state.execute(f"ALTER DATABASE {state.name} SET default_transaction_isolation = serializable")
    suite = subprocess.run(
        [BINARY.parent / "tests/unit/state_test", "--gtest_filter=In/*"],
        env={**os.environ, "ROWCALL_TEST_STATE": state.url_for(OWNER, sslmode="disable")},
        capture_output=True,
        text=True,
    )
    assert suite.returncode == 0, suite.stdout + suite.stderr
    passed = {line.split()[3] for line in suite.stdout.splitlines() if "   OK ]" in line}
    in_folder = {name for name in passed if name.endswith("/Folder")}
    assert in_folder
    assert {name.replace("/Folder", "/Postgres") for name in in_folder} < passed


def test_every_command_works_with_no_instance_running(rowcall, sqlite, state):
    shop.create(sqlite, 3)
    flow = [{"map": {"id": "row.id == 2 and error('no') or row.id"}}]
    on_state(rowcall, sqlite, state.url, flow=flow)
    rowcall("check")
    assert state.value("SELECT to_regnamespace('rowcall_state')") is None
    assert "1 parked" in rowcall("poll", expect=1).stderr
    assert rowcall("position", "orders").stdout == "3\n"
    assert [letter["row"]["id"] for letter in shop.letters(rowcall)] == [2]

    on_state(rowcall, sqlite, state.url)
    rowcall("dead-letters", "retry", "orders")
    rowcall("position", "orders", "--set", "2")
    assert '"id":3' in rowcall("preview", "orders").stdout
    rowcall("switch", "orders", "off")
    status = rowcall.status()
    assert (status["running"], status["instances"]) == (False, [])
    assert (status["sources"][0]["state"], status["sources"][0]["instance"]) == ("off", None)
    assert shop.ids(rowcall) == [1, 3, 2]
    assert not (rowcall.folder / "state").exists()


def test_commands_that_start_together_take_turns(rowcall, sqlite, state):
    shop.create(sqlite, 500)
    on_state(rowcall, sqlite, state.url, rows_per_poll=10)
    for command in [rowcall.start("poll") for _ in range(3)]:
        command.wait()
    assert shop.ids(rowcall) == shop.up_to(500)


def test_a_schema_of_its_own_is_the_only_grant_and_a_pooler_may_stand_between(
    rowcall, sqlite, pg, pgbouncer
):
    shop.create(sqlite, 2)
    on_state(rowcall, sqlite, pg.url_for(port=pgbouncer.port))
    assert "permission denied" in rowcall("poll", expect=1).stderr
    pg.execute("CREATE SCHEMA rowcall_state AUTHORIZATION reader")
    service = shop.start(rowcall)
    shop.await_ids(rowcall, [1, 2])
    rowcall("switch", "orders", "off")
    service.terminate()


def test_a_bad_url_or_login_is_reported_without_the_password(rowcall, sqlite, state):
    secret = uuid.uuid4().hex
    for url, status, words in [
        (state.url_for(Login("owner", secret)), 1, "The state database cannot be reached"),
        (state.url_for(Login("owner", secret), sslmod="require"), 2, "rowcall.yaml:1"),
        (f"mysql://owner:{secret}@127.0.0.1/state", 2, "a folder or a postgresql:// URL"),
    ]:
        on_state(rowcall, sqlite, url)
        said = rowcall("run", expect=status).stderr
        assert words in said
        assert secret not in said


def test_a_state_is_moved_whole_and_the_folder_closed(rowcall, sqlite, state):
    shop.create(sqlite, 3)
    rowcall.configure(shop.config(sqlite))
    service = shop.start(rowcall)
    shop.await_ids(rowcall, [1, 2, 3])
    assert "Stop it first" in rowcall("state", "move", state.url, expect=1).stderr
    service.terminate()
    before = rowcall.status("orders")

    said = rowcall("state", "move", state.url).stdout
    assert state.name in said
    assert OWNER.password not in said
    for command in ("run", "poll", "status", "check"):
        assert "has been moved" in rowcall(command, expect=1).stderr

    on_state(rowcall, sqlite, state.url)
    assert rowcall.status("orders") == before
    shop.add(sqlite)
    rowcall("poll")
    assert shop.ids(rowcall) == [1, 2, 3, 4]


def test_a_move_into_a_state_that_is_in_use_changes_neither(rowcall, sqlite, state):
    shop.create(sqlite, 1)
    on_state(rowcall, sqlite, state.url)
    rowcall("poll")
    shop.add(sqlite)
    rowcall.configure(shop.config(sqlite))
    rowcall("poll")
    assert "already" in rowcall("state", "move", state.url, expect=1).stderr
    assert rowcall("position", "orders").stdout == "2\n"
    on_state(rowcall, sqlite, state.url)
    assert rowcall("position", "orders").stdout == "1\n"


@pytest.mark.parametrize("shared", [False, True])
def test_a_backup_of_a_running_state_resumes_where_it_was_made(rowcall, sqlite, state, shared):
    def run(*command):
        subprocess.run(command, cwd=rowcall.folder, check=True)

    shop.create(sqlite, 2)
    on_state(rowcall, sqlite, state.url if shared else "state")
    service = shop.start(rowcall)
    shop.await_status(rowcall, read_up_to="2")
    if shared:
        run("pg_dump", "--schema=rowcall_state", "--format=custom", "--file=backup", state.url)
    else:
        run("sqlite3", "-readonly", "state/state.db", ".backup backup")
    shop.add(sqlite)
    shop.await_status(rowcall, read_up_to="3")
    service.terminate()

    if shared:
        run("pg_restore", "--clean", "--single-transaction", f"--dbname={state.url}", "backup")
        # Saves waiting for the lease of the instance that the backup shows as running.
        state.execute("DELETE FROM rowcall_state.instances")
    else:
        shutil.rmtree(rowcall.folder / "state")
        (rowcall.folder / "state").mkdir()
        shutil.copy(rowcall.folder / "backup", rowcall.folder / "state/state.db")
    rowcall("poll")
    assert shop.ids(rowcall) == [1, 2, 3, 3]
