"""`rowcall generate`, and the service that it writes."""

import json
import subprocess
from urllib.parse import urlsplit

import jsonschema
import kubernetes_validate
import pytest
import yaml

from harness import Background, Login, wait_until

TOKEN = "a-token-that-is-secret"


@pytest.fixture
def shop(rowcall, pg, receiver):
    pg.execute("CREATE TABLE orders (id serial PRIMARY KEY, item text)")
    pg.execute("INSERT INTO orders (item) VALUES ('before the start')")
    (rowcall.folder / "token").write_text(TOKEN)
    rowcall.configure(
        {
            "databases": {"shop": {"url": pg.reader_url}},
            "sinks": {
                "out": {"file": {"path": "out.jsonl"}},
                "hook": {"http": {"url": receiver.url, "token": "${file:token}"}},
            },
            "sources": {
                "new/orders": {
                    "database": "shop",
                    "every": "50ms",
                    "table": {"name": "orders", "watermark": "id", "start": "now"},
                    "flow": [{"script": "row.note = '$${kept} <<name>>'\nreturn row\n"}],
                    "to": ["out", "hook"],
                }
            },
        }
    )
    return pg


def start(rowcall, folder, *arguments):
    """From another folder, and with no rowcall on the PATH."""
    return Background([folder / "start.sh", *arguments], folder.parent.parent, rowcall.env)


def test_the_service_starts_and_sends_the_rows_since_the_first_instance_stopped(
    rowcall, shop, receiver
):
    rowcall("poll")
    shop.execute("INSERT INTO orders (item) VALUES ('between the two')")
    rowcall("generate", "My Service")
    folder = rowcall.folder / "My Service"
    for file in folder.rglob("*.*"):
        assert TOKEN not in file.read_text()
        assert f":{urlsplit(shop.reader_url).password}@" not in file.read_text()

    example = (folder / "service.env.example").read_text()
    odd_token = "$(x)`y`'z#"
    filled = example.replace("#SHOP_URL=", f"SHOP_URL={shop.reader_url}")
    filled = filled.replace("#FILE_TOKEN=", f"FILE_TOKEN={odd_token}")
    (folder / "service.env").write_text("\ufeff" + filled, newline="\r\n")
    service = start(rowcall, folder)
    try:
        wait_until(lambda: rowcall.lines("out.jsonl") and receiver.requests)
        service.terminate()
    finally:
        service.close()
    [message] = rowcall.lines("out.jsonl")
    assert message == {"id": 2, "item": "between the two", "note": "${kept} <<name>>"}
    assert receiver.requests[0].headers["authorization"] == f"Bearer {odd_token}"
    assert (folder / "state").is_dir()


def test_the_files_that_are_not_run_are_valid(rowcall, shop, tmp_path):
    config = yaml.safe_load(rowcall.config_file.read_text())
    del config["sources"]["new/orders"]["flow"]
    rowcall.configure(config)
    rowcall("generate", "9 lives")
    folder = rowcall.folder / "9 lives"

    schema = json.loads((folder / "schemas/new_orders.schema.json").read_text())
    jsonschema.validate({"id": 1, "item": None}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"id": "one", "item": None}, schema)

    subprocess.run(["shellcheck", folder / "start.sh"], check=True)

    unit = (folder / "poller-9-lives.service").read_text()
    assert f'ReadWritePaths="-{rowcall.folder}"' in unit
    copy = tmp_path / "poller-9-lives.service"
    copy.write_text(unit.replace("/usr/bin/rowcall", str(rowcall.binary.resolve())))
    verify = ["systemd-analyze", "verify", "--man=no", copy]
    verified = subprocess.run(verify, capture_output=True, text=True, check=True)
    assert copy.name not in verified.stderr

    manifests = list(yaml.safe_load_all((folder / "kubernetes.yaml").read_text()))
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.31", strict=True)
    replicas = yaml.safe_load(manifests[0]["data"]["rowcall.yaml"])
    assert replicas["sources"] == yaml.safe_load((folder / "rowcall.yaml").read_text())["sources"]

    rowcall.configure(manifests[0]["data"]["rowcall.yaml"])
    variables = {"SHOP_URL": shop.reader_url, "FILE_TOKEN": "x", "ROWCALL_SECRET_KEY": "k" * 32}
    rowcall("preview", "new/orders", env={**variables, "ROWCALL_STATE": shop.url})


def configure_pattern(rowcall, since):
    table = {"pattern": "orders_*", "watermark": "id", "start": since}
    rowcall.configure(
        {
            "databases": {"shop": {"url": "sqlite:../test.db"}},
            "sinks": {"out": {"file": {"path": "out.jsonl"}}},
            "sources": {"all": {"database": "shop", "every": "1s", "table": table, "to": "out"}},
        }
    )


def ids_after_a_poll_of_the_service(rowcall):
    poll = start(rowcall, rowcall.folder / "service", "poll")
    poll.wait()
    poll.close()
    return sorted(row["id"] for row in rowcall.lines("out.jsonl"))


@pytest.mark.parametrize("since", ["now", {"after": 100}])
def test_a_pattern_that_has_found_nothing_yet_misses_no_table(rowcall, sqlite, since):
    sqlite.execute("CREATE TABLE refunds (id INTEGER PRIMARY KEY)")
    configure_pattern(rowcall, since)
    rowcall("poll", expect=1)
    rowcall("generate", "service")
    sqlite.execute("CREATE TABLE orders_eu (id INTEGER PRIMARY KEY)")
    sqlite.execute("INSERT INTO orders_eu VALUES (1)")
    assert ids_after_a_poll_of_the_service(rowcall) == [1]


def test_a_patterns_tables_keep_their_places(rowcall, sqlite):
    for name in ["orders_eu", "orders_us"]:
        sqlite.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY)")
    sqlite.execute("INSERT INTO orders_eu VALUES (1)")
    configure_pattern(rowcall, "now")
    rowcall("poll")
    sqlite.execute("INSERT INTO orders_eu VALUES (2)")
    sqlite.execute("INSERT INTO orders_us VALUES (3)")
    rowcall("generate", "service")
    sqlite.execute("CREATE TABLE orders_uk (id INTEGER PRIMARY KEY)")
    sqlite.execute("INSERT INTO orders_uk VALUES (4)")
    assert ids_after_a_poll_of_the_service(rowcall) == [2, 3, 4]


def test_nothing_is_replaced_unasked(rowcall, shop):
    before = rowcall.config_file.read_text()
    assert "the configuration itself" in rowcall("generate", ".", "--force", expect=2).stderr
    assert rowcall.config_file.read_text() == before
    rowcall("generate", "service")
    assert "--force" in rowcall("generate", "service", expect=2).stderr
    rowcall("generate", "service", "--force")


def test_a_schema_that_cannot_be_had_is_reported(rowcall, shop):
    shop.execute("DROP TABLE orders")
    assert "no schema for 'new/orders'" in rowcall("generate", "service").stderr
    assert "no schema" in (rowcall.folder / "service/README.md").read_text()


def with_sources(rowcall, url, names):
    table = {"watermark": "id", "start": "now"}
    rowcall.configure(
        {
            "databases": {"shop": {"url": url}},
            "sinks": {"out": {"stdout": {}}},
            "sources": {
                name: {"database": "shop", "to": "out", "table": {"name": name, **table}}
                for name in names
            },
        }
    )


def test_several_schemas_are_asked_for_at_once_and_each_goes_to_its_own_file(rowcall, pg):
    names = [f"t{number}" for number in range(10)]
    for name in names[:-1]:
        pg.execute(f"CREATE TABLE {name} (id serial PRIMARY KEY, of_{name} text)")
    with_sources(rowcall, pg.reader_url, names)
    with pg.begin() as locker:
        locker.execute("LOCK t0, t1")
        command = rowcall.start("generate", "service")
        waiting = """SELECT count(DISTINCT pid) FROM pg_locks
                     WHERE NOT granted AND relation IN ('t0'::regclass, 't1'::regclass)"""
        wait_until(lambda: pg.value(waiting) == 2)
        locker.rollback()
    assert command.wait().stderr.count("no schema") == 1
    for name in names[:-1]:
        schema = json.loads((rowcall.folder / f"service/schemas/{name}.schema.json").read_text())
        assert list(schema["properties"]) == ["id", f"of_{name}"]


@pytest.mark.parametrize(("command", "status"), [(["check"], 1), (["generate", "service"], 0)])
def test_a_wrong_password_is_tried_once_however_many_sources_use_it(
    rowcall, postgres, pg, command, status
):
    user = f"wrong_{pg.name}_{command[0]}"
    with_sources(rowcall, pg.url_for(Login(user, "wrong"), sslmode="disable"), "abcdef")
    result = rowcall(*command, expect=status)
    refusal = f'password authentication failed for user "{user}"'
    assert (result.stdout + result.stderr).count(refusal) == 6
    assert wait_until(lambda: postgres.log.count(refusal)) == 1


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("text", "'Ng, Li, ' || n"),
        ("text", "repeat('a', 300) || ' ' || n"),
        ("bytea", "int4send(n)"),
    ],
    ids=["commas", "long", "binary"],
)
def test_a_position_is_handed_over_exactly(rowcall, pg, kind, key):
    pg.execute(f"CREATE TABLE t (k {kind} PRIMARY KEY, id integer, n integer)")
    add = f"INSERT INTO t SELECT {key}, 7, n FROM generate_series(%s::int, %s::int) n"
    pg.execute(add, [1, 2])
    with_sources(rowcall, pg.reader_url, ["t"])
    rowcall("poll")
    rowcall("generate", "service")
    pg.execute(add, [3, 3])
    generated = yaml.safe_load((rowcall.folder / "service/rowcall.yaml").read_text())
    rowcall.configure(generated | {"state": "new", "databases": {"shop": {"url": pg.reader_url}}})
    assert [row["n"] for row in rowcall("poll").lines()] == [3]
