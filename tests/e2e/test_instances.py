"""Several instances on one state.

ROWCALL_FAULTS sets how many faults the last test makes, and ROWCALL_SEED their order and moments.
"""

import os
import random
import signal
import time

import pytest

import shop
from fleet import Fleet, config
from harness import HOST, OWNER, Postgres, wait_until
from test_crashes import SEED, writers

FAULTS = int(os.environ.get("ROWCALL_FAULTS", "3"))
SIX = list("abcdef")


@pytest.fixture(scope="module")
def state_server():
    """By default it would lose the last commits in a crash."""
    with Postgres(settings={"synchronous_commit": "off", "wal_writer_delay": "10s"}) as server:
        yield server


@pytest.fixture
def state(state_server):
    with state_server.database() as database:
        database.execute("CHECKPOINT")
        yield database


@pytest.fixture
def fleet(rowcall, state):
    with Fleet(rowcall) as instances:
        yield instances


def all_ids(db):
    return db.column("SELECT id FROM orders ORDER BY id")


def test_instances_come_and_go_with_nothing_repeated(rowcall, fleet, pg, state):
    shop.create(pg)
    rowcall.configure(config(pg, state.url, SIX))
    with writers(pg):
        first, second = fleet.start(), fleet.start()
        before = fleet.await_spread(first, second)
        third = fleet.start()
        after = fleet.await_spread(first, second, third)
        assert all(after[name] in (before[name], third.pid) for name in SIX)
        assert [each["sources"] for each in rowcall.status()["instances"]] == [2, 2, 2]

        first.terminate()
        # So nobody has a lease to wait for.
        assert state.value("SELECT count(*) FROM rowcall_state.instances") == 2
        fleet.await_spread(second, third)
    for name in SIX:
        fleet.await_ids(name, all_ids(pg))


def test_a_command_is_carried_out_by_the_instance_that_has_the_source(
    rowcall, fleet, sqlite, state
):
    shop.create(sqlite, 2)
    flow = [{"map": {"id": "row.id == 2 and error('no') or row.id"}}]
    rowcall.configure(config(sqlite, state.url, ["a", "b"], cron=shop.NEVER, flow=flow))
    instances = [fleet.start(), fleet.start()]
    owners = fleet.await_spread(*instances)
    [home] = [fleet.homes[each] for each in instances if each.pid == owners["a"]]

    assert rowcall("poll", expect=1).stderr.count("Read 2 rows") == 2
    assert shop.ids(home, "a.jsonl") == fleet.ids("a") == [1]
    assert "still parked" in rowcall("dead-letters", "retry", "a", expect=1).stderr
    assert "no dead letter 99" in rowcall("dead-letters", "drop", "a", 99, expect=2).stderr
    assert "Dropped 1" in rowcall("dead-letters", "drop", "a").stderr
    assert rowcall("position", "a", "--set", "beginning").stdout == "beginning\n"
    rowcall("switch", "b", "off")
    assert [(s["state"], s["dead_letters"]) for s in rowcall.status()["sources"]] == [
        ("idle", 0),
        ("off", 1),
    ]


def test_a_frozen_instance_loses_its_locks_and_sends_nothing_when_it_wakes(
    rowcall, fleet, sqlite, state
):
    shop.create(sqlite, 1)
    rowcall.configure(config(sqlite, state.url, ["a"]))
    frozen = fleet.start()
    shop.await_status(rowcall, "a", read_up_to="1")
    frozen.signal(signal.SIGSTOP)
    # As if it had frozen halfway through sending a statement, where no timeout applies.
    label = state.value("SELECT label FROM rowcall_state.instances")
    stuck = state.connect()
    stuck.query("SELECT set_config('application_name', %s, false)", [label])
    stuck.execute("BEGIN; SELECT FROM rowcall_state.leases FOR UPDATE")

    shop.add(sqlite, 2)
    successor = fleet.start()
    assert rowcall.status("a")["state"] == "retrying" or fleet.owners()["a"] == successor.pid
    shop.await_status(rowcall, "a", read_up_to="3")
    assert stuck.is_lost()
    frozen.signal(signal.SIGCONT)
    frozen.wait_for_log("Joining again")
    wait_until(lambda: len(rowcall.status()["instances"]) == 2)
    assert shop.ids(fleet.homes[frozen], "a.jsonl") == [1]

    successor.terminate()
    shop.add(sqlite)
    fleet.await_ids("a", [1, 2, 3, 4])


def test_an_instance_that_is_cut_off_stops_marking(rowcall, fleet, pg, state, proxy):
    pg.execute("CREATE TABLE orders (id serial PRIMARY KEY, sent boolean DEFAULT false)")
    query = {
        "poll": "SELECT id FROM orders WHERE NOT sent",
        "after_row": "UPDATE orders SET sent = true WHERE id = ?",
    }
    settings = config(pg, state.url, ["a"]) | {"databases": {"shop": {"url": pg.url}}}
    settings["sources"]["a"] = {"database": "shop", "every": "50ms", "query": query, "to": "a"}
    rowcall.configure(settings)
    network = proxy(state.server.port)
    lonely = fleet.start(settings | {"state": state.url_for(OWNER, port=network.port)})
    fleet.await_spread(lonely)
    other = fleet.start()
    network.freeze()
    wait_until(lambda: fleet.owners()["a"] == other.pid, 60)

    pg.execute("INSERT INTO orders SELECT FROM generate_series(1, 20)")
    wait_until(lambda: pg.value("SELECT bool_and(sent) FROM orders"))
    network.thaw()
    lonely.wait_for_log("Joining again")
    assert shop.ids(fleet.homes[other], "a.jsonl") == fleet.ids("a") == shop.up_to(20)


def test_a_long_outage_of_the_state_is_waited_out(rowcall, fleet, pg, state):
    shop.create(pg)
    rowcall.configure(config(pg, state.url, ["a", "b"]))
    instances = [fleet.start(), fleet.start()]
    fleet.await_spread(*instances)
    with writers(pg):
        state.server.crash()
        assert "The state database cannot be reached" in rowcall("status", expect=1).stderr
        for instance in instances:
            instance.wait_for_log("lease in the state has run out")
        newcomer = rowcall.start()
        newcomer.wait_for_log("Waiting for it")
        newcomer.terminate()
        state.server.start()
    for name in "ab":
        fleet.await_ids(name, all_ids(pg))
    fleet.await_spread(*instances)


def test_a_failover_of_the_state_is_followed(rowcall, fleet, sqlite, state):
    shop.create(sqlite, 1)
    with state.server.standby() as standby:
        url = state.url.replace(f"/{state.name}", f",{HOST}:{standby.port}/{state.name}")
        rowcall.configure(config(sqlite, url, ["a"]))
        instance = fleet.start()
        shop.await_status(rowcall, "a", read_up_to="1")
        standby.catch_up()
        state.server.stop()
        shop.add(sqlite)
        instance.wait_for_log("The state database")
        standby.promote()
        shop.await_status(rowcall, "a", read_up_to="2")
        instance.terminate()
    assert fleet.ids("a") == [1, 2]


def test_a_rolling_change_adds_and_renames_sources_with_nothing_repeated(
    rowcall, fleet, sqlite, state
):
    shop.create(sqlite, 2)
    rowcall.configure(config(sqlite, state.url, ["kept", "old"]))
    older = fleet.start()
    shop.await_status(rowcall, "old", read_up_to="2")

    changed = config(sqlite, state.url, ["kept", "new", "added"])
    changed["sources"]["new"]["renamed_from"] = "old"
    rowcall.configure(changed)
    newer = fleet.start()
    assert fleet.await_spread(older, newer) == {
        "kept": older.pid,
        "new": newer.pid,
        "added": newer.pid,
    }
    shop.add(sqlite)
    fleet.await_ids("new", [3])
    fleet.await_ids("added", [1, 2, 3])

    # The older one must not take the old name for a source that has never started.
    newer.terminate()
    shop.await_status(rowcall, "new", error="No running instance has this source in its settings.")
    shop.await_polls(rowcall, source="kept")
    assert fleet.ids("old") == [1, 2]

    fleet.homes[older].configure(changed)
    assert "Reloaded" in shop.reload(older)
    shop.add(sqlite)
    fleet.await_ids("new", [3, 4])
    fleet.await_ids("kept", [1, 2, 3, 4])


def test_many_sources_share_four_connections(rowcall, fleet, sqlite, state):
    shop.create(sqlite, 1)
    settings = config(sqlite, state.url, ["out"])
    settings["sources"] = {f"s{n}": shop.source(every="1s") for n in range(100)}
    rowcall.configure(settings)
    fleet.start()

    wait_until(lambda: len(fleet.ids("out")) == 100)
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s AND application_name ~ %s"
    assert 2 <= state.value(sessions, [state.name, "^rowcall"]) <= 4


def test_three_instances_survive_kills_freezes_and_restarts_of_the_state(
    rowcall, fleet, pg, state, kafka
):
    shop.create(pg)
    names = SIX[:3]
    topics = {name: kafka.create_topic() for name in names}
    settings = config(pg, state.url, names, every="20ms")
    settings["databases"]["target"] = {"url": pg.url}
    for name, topic in topics.items():
        # With no key, so that nothing but the sink keeps a row from being there twice.
        pg.execute(f"CREATE TABLE copy_{name} (id bigint, item text)")
        copy = {"database": "target", "table": f"copy_{name}", "exactly_once": True}
        settings["sinks"][f"copy_{name}"] = {"sql": copy}
        settings["sinks"][topic] = shop.topic(kafka, topic)
        settings["sinks"][topic]["kafka"]["exactly_once"] = True
        settings["sources"][name]["to"] = [topic, f"copy_{name}", name]
    rowcall.configure(settings)
    instances = [fleet.start() for _ in range(3)]

    def await_headway():
        goal = pg.value("SELECT coalesce(max(id), 0) FROM orders")
        wait_until(
            lambda: all(int(s["read_up_to"] or 0) > goal for s in rowcall.status()["sources"]),
            120,
            "every source to move on",
        )

    def kill(victim):
        victim.kill()
        instances[instances.index(victim)] = fleet.start()

    def freeze(victim):
        victim.signal(signal.SIGSTOP)
        await_headway()
        victim.signal(signal.SIGCONT)

    def crash_the_state(_):
        state.server.crash()
        state.server.start()

    chance = random.Random(SEED)
    faults = ([kill, freeze, crash_the_state] * FAULTS)[:FAULTS]
    chance.shuffle(faults)
    with writers(pg):
        for fault in faults:
            fleet.await_spread(*instances)
            await_headway()
            time.sleep(chance.uniform(0, 0.2))
            fault(chance.choice(instances))
        await_headway()

    def copied(name):
        return pg.column(f"SELECT id FROM copy_{name} ORDER BY id")

    committed = all_ids(pg)
    for name, topic in topics.items():
        wait_until(lambda name=name: set(fleet.ids(name)) == set(committed), 120)
        wait_until(lambda name=name: len(copied(name)) >= len(committed), 120)
        wait_until(lambda topic=topic: len(kafka.read(topic)) >= len(committed), 120)
    for instance in instances:
        instance.terminate()
    for name, topic in topics.items():
        assert copied(name) == committed
        assert [record.json()["id"] for record in kafka.read(topic)] == committed
