"""Operating sources through the API, and what a viewer may see of them."""

import json

import pytest

import shop
from harness import OWNER, Reply, Rowcall, parse_json, wait_until
from serving import Served

PRIVATE = "Patient-Zero"


def test_a_source_is_switched_on_polled_and_audited(rowcall, db):
    shop.create(db, 2)
    served = Served(rowcall, shop.config(db, start="now", cron=shop.NEVER, enabled=False))
    operator = served.user("olga", "operator")
    [listed] = operator.get("/sources")["sources"]
    expected = {"state": "off", "origin": "file", "database": "shop", "to": ["out"]}
    assert expected.items() <= listed.items()

    assert operator.post("/sources/orders/switch", {"on": True})["read_up_to"] == "2"
    shop.add(db)
    line = "Read 1 row: 1 message, 1 accepted."
    assert operator.post("/sources/orders/poll")["summary"] == line
    assert shop.ids(rowcall) == [3]
    assert operator.get("/sources")["sources"][0]["read_up_to"] == "3"
    [poll, *_] = operator.get("/sources/orders/polls")["polls"]
    assert (poll["summary"], poll["tally"]["accepted"]) == (line, 1)

    rowcall("switch", "orders", "off")
    by_page, by_command = served.deeds()[-2:]
    assert by_page == ("user olga", "source.switch", "orders", "on")
    assert by_command[1:] == ("source.switch", "orders", "off")


def test_a_source_with_no_table_cannot_be_switched_on(rowcall, pg):
    admin = Served(rowcall, shop.config(pg, table="public.adt_outbox", enabled=False)).admin
    refusal = admin.post("/sources/orders/switch", {"on": True}, expect=422)
    assert "There is no table public.adt_outbox, or this user cannot see it." in refusal["error"]
    assert admin.get("/sources/orders")["state"] == "off"


def test_a_dry_run_says_what_a_move_would_skip_or_repeat(rowcall, db):
    shop.create(db, 10)
    db.execute("DELETE FROM orders WHERE id = 3")
    served = Served(rowcall, shop.config(db, start={"after": 6}, cron=shop.NEVER))
    admin, path = served.admin, "/sources/orders/position"
    admin.post("/sources/orders/switch", {"on": True})
    for value, effect, rows in [
        ("beginning", "repeats", 5),
        ("4", "repeats", 2),
        ("6", "none", 0),
        ("7", "skips", 1),
        ("99", "skips", 4),
        ("now", "skips", 4),
    ]:
        told = admin.post(path, {"set": value, "dry_run": True})
        assert (told["effect"], told["rows"], told["read_up_to"]) == (effect, rows, "6")
    assert told["summary"] == "4 rows will be skipped, and never sent."
    admin.post(path, {"set": "4; DROP TABLE orders", "dry_run": True}, expect=400)
    admin.post(path, {"set": "now", "dryRun": True}, expect=400)

    assert admin.post(path, {"set": "4"})["read_up_to"] == "4"
    assert served.deeds()[-1] == ("token admin", "source.position", "orders", "from 6 to 4")
    admin.post("/sources/orders/poll")
    assert shop.ids(rowcall) == [5, 6, 7, 8, 9, 10]


def test_a_dry_run_stops_counting(rowcall, sqlite):
    shop.create(sqlite, 100_001)
    admin = Served(rowcall, shop.config(sqlite, enabled=False)).admin
    told = admin.post("/sources/orders/position", {"set": "now", "dry_run": True})
    assert told["summary"].startswith("More than 100,000 rows will be skipped")


def test_dead_letters_are_inspected_retried_and_dropped(rowcall, pg, receiver):
    pg.execute("CREATE TABLE orders (id int PRIMARY KEY, total numeric)")
    pg.execute("INSERT INTO orders VALUES (1, 12345678901234567890.10), (2, 0), (3, 0)")
    receiver.respond = lambda _: Reply(422)
    served = Served(rowcall, shop.config(pg, shop.web(receiver), cron=shop.NEVER))
    admin, path = served.admin, "/sources/orders/dead-letters"
    assert admin.post("/sources/orders/poll")["parked"] == 3
    page = admin.get(path)
    first, second, third = page["dead_letters"]
    assert str(parse_json(first["row"])["total"]) == "12345678901234567890.10"
    assert admin.get(f"{path}?after={page['next']}") == {"dead_letters": [], "next": None}

    for unclear in [{}, {"numbers": []}, {"all": True, "numbers": [first["number"]]}]:
        admin.post(f"{path}/drop", unclear, expect=400)
    receiver.respond = lambda _: Reply()
    assert admin.post(f"{path}/retry", {"numbers": [first["number"]]})["parked"] == 0
    assert admin.post(f"{path}/drop", {"numbers": [second["number"]]}) == {"dropped": 1}
    assert admin.get(path)["dead_letters"] == [third]
    assert admin.post(f"{path}/drop", {"all": True}) == {"dropped": 1}
    assert served.deeds()[-2][1:] == (
        "dead_letters.drop",
        "orders",
        f"1 dead letter: [{second['number']}]",
    )


FAILING = {"flow": [{"script": "error(row.item) return row"}]}
CASTING = {"query": {"poll": "SELECT id, item::int FROM orders"}, "table": None}


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param(FAILING, id="parked"),
        pytest.param({**FAILING, "on_error": "stop"}, id="stopped"),
        pytest.param({**FAILING, "pause_after": 1}, id="paused"),
        pytest.param(CASTING, id="database"),
        pytest.param({"to": "web", "on_error": "stop"}, id="receiver"),
        pytest.param(
            {"table": {"name": "orders", "watermark": ["id", "item"], "start": "beginning"}},
            id="position",
        ),
    ],
)
def test_a_viewer_sees_no_row_contents(rowcall, pg, receiver, settings):
    shop.create(pg)
    shop.add(pg, 2, item=f"'{PRIVATE}'")
    receiver.respond = lambda request: Reply(422, body=request.body)
    config = shop.config(pg, {"out": shop.file(), **shop.web(receiver)})
    source = {**shop.source(), **settings}
    config["sources"]["orders"] = {key: value for key, value in source.items() if value}
    served = Served(rowcall, config)
    paths = ["/sources", *(f"/sources/orders{end}" for end in ["", "/polls", "/dead-letters"])]

    def seen_by(client):
        answers = [client.get(path) for path in paths]
        return json.dumps(answers) + client.fetch("GET", "/metrics").text

    wait_until(lambda: PRIVATE in seen_by(served.admin))
    assert PRIVATE not in seen_by(served.token("viewer"))


def test_the_overview_has_a_thousand_sources(rowcall, sqlite):
    shop.create(sqlite)
    config = shop.config(sqlite)
    config["sources"] = {f"s{n}": shop.source(enabled=False) for n in range(1000)}
    admin = Served(rowcall, config).admin
    assert [source["name"] for source in admin.get("/sources")["sources"]] == [*config["sources"]]
    admin.post("/sources/s7/switch", {"on": True})
    assert admin.get("/sources")["sources"][7]["started"]


def test_a_source_that_cannot_be_built_is_shown_with_the_reason(rowcall, sqlite):
    shop.create(sqlite)
    served = Served(rowcall, shop.config(sqlite))
    served.admin.save("sources/made", shop.source())
    served.configure()
    shop.reload(served.service)
    [listed] = served.admin.get("/sources")["sources"]
    assert (listed["name"], listed["state"], listed["origin"]) == ("made", "paused", "console")
    assert "There is no database 'shop'" in served.admin.get("/sources/made")["error"]
    assert served.admin.get("/settings/sources/made")["problem"] == listed["error"]


def test_any_instance_serves_any_request(rowcall, postgres, sqlite, proxy, tmp_path):
    shop.create(sqlite, 1)
    with postgres.database() as state, Rowcall(tmp_path / "second") as elsewhere:
        config = shop.config(sqlite, {"out": shop.file(tmp_path / shop.OUT)}, cron=shop.NEVER)
        config["secret_key"] = "k" * 32
        network = proxy(postgres.port)
        first = Served(rowcall, {**config, "state": state.url})
        cut_off = {**config, "state": state.url_for(OWNER, port=network.port)}
        second = Served(elsewhere, cut_off, token_name="second")
        here, there = first.user("ada", "admin"), second.client()
        there.headers = here.headers

        wait_until(lambda: len(there.get("/sources")["instances"]) == 2)
        for client in [here, there]:
            assert client.post("/sources/orders/poll")["error"] is None
        assert shop.ids(rowcall, tmp_path / shop.OUT) == [1]
        there.post("/sources/orders/switch", {"on": False})
        assert first.deeds()[-1] == ("user ada", "source.switch", "orders", "off")
        here.save("sinks/screen", {"stdout": {}})
        wait_until(lambda: there.request("GET", "/settings/sinks/screen").status == 200)

        network.stop()
        assert there.get("/sources", expect=503) == {"error": "The state cannot be reached."}
        assert there.fetch("GET", "/").status == 200
        network.start()
        here.delete("/session")
        wait_until(lambda: there.request("GET", "/sources").status == 401)
